from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from notifications.core.action_views import ButtonView
from notifications.core.permissions import Permission, requires
from notifications.ledger import provider_registry
from notifications.providers.base import Level
from reconcile.provider_status import checkup, selectors
from reconcile.provider_status.examples import EXAMPLES

_LEVELS = {Level.OK: ("Fine", "good"), Level.GAP: ("Gap", "warn"), Level.FAULT: ("Fault", "bad")}


@requires(Permission.VIEW_CASES)
def provider_list(request: HttpRequest) -> HttpResponse:
    context = {
        "cards": selectors.summaries(),
        "public_url": settings.PUBLIC_URL,
        "providers_file": settings.PROVIDERS_FILE,
        "examples": EXAMPLES,
        "fault": provider_registry.fault().split("`"),
    }
    return render(request, "provider_status/providers.html", context)


class CheckProvidersView(ButtonView):
    permission = Permission.VIEW_CASES
    back = "providers"
    repeatable = True

    def act(self, form: forms.Form) -> HttpResponse:
        found = checkup.examine()
        results = [
            (heading, [(*_LEVELS[line.level], line.message.split("`")) for line in lines])
            for heading, lines in found.items()
        ]
        faults = sum(line.level is Level.FAULT for lines in found.values() for line in lines)
        return render(self.request, "provider_status/checkup.html", {"results": results, "faults": faults})
