from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from notifications.content.models import Template
from notifications.content.selectors import template_choices
from notifications.core import clock
from notifications.core.batches import skipping_on_error
from notifications.core.forms import choice_filter
from notifications.core.permissions import Permission, requires
from notifications.ledger.stats import tallies
from reconcile.alerts.selectors import alerts_now
from reconcile.dashboard import periods, tiles
from reconcile.dashboard.history import History, percentile


class Filters(forms.Form):
    period = forms.ChoiceField(
        label="Asked for in the last",
        required=False,
        choices=[(key, period.label) for key, period in periods.PERIODS.items()],
        initial=periods.DEFAULT,
    )
    template = choice_filter("Template", template_choices)


@requires(Permission.VIEW_CASES)
def dashboard(request: HttpRequest) -> HttpResponse:
    # The workers fold too, but the page must be right when they have stalled.
    up_to_date = False
    with skipping_on_error():
        up_to_date = tallies.fold()
    now = clock.now()
    context = {
        "up_to_date": up_to_date,
        "alerts": alerts_now(now),
        "tiles": tiles.current_tiles(now),
        "now": now,
    }
    if request.headers.get("HX-Target") == "present":
        return render(request, "dashboard/present.html", context)
    filters = Filters({"period": periods.DEFAULT, **request.GET.dict()})
    filters.is_valid()
    period = periods.PERIODS[filters.cleaned_data.get("period") or periods.DEFAULT]
    history = History(period, Template.objects.filter(key=filters.cleaned_data.get("template")).first(), now)
    times = history.delivery_times()
    past = {
        "filters": filters,
        "history": history,
        "statuses": history.statuses(),
        "delivery_times": times,
        "median": percentile(times, 0.5),
        "slow": percentile(times, 0.95),
    }
    return render(request, "dashboard/dashboard.html", context | past)
