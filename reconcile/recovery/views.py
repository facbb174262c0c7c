"""The pages that lead an operator from a restore back to sending."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from notifications.core import clock
from notifications.core.action_views import ActionView
from notifications.core.permissions import Permission, requires
from reconcile.recovery import detection, selectors, services
from reconcile.recovery.forms import ResumeForm
from reconcile.recovery.models import Recovery


@requires(Permission.VIEW_CASES)
def overview(request: HttpRequest) -> HttpResponse:
    recovery = detection.latest()
    context = {
        "recovery": recovery,
        "earlier": Recovery.objects.order_by("-id")[1:20],
        "progress": recovery and selectors.progress(recovery),
        "watching": recovery and recovery.watches(clock.now()),
        "lost": selectors.LOST,
    }
    return render(request, "recovery/overview.html", context)


class ResumeView(ActionView):
    permission = Permission.PAUSE_SENDING
    model = Recovery
    form_class = ResumeForm
    heading, verb, success_message = "Resume sending?", "Resume sending", "Sending has resumed."
    back = "recovery"
    consequence = (
        "New notices are sent, and so are those that a person has chosen to send. Notices that may"
        " have gone out in the gap stay held until evidence or a person settles them."
    )

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if not self.object.sends_known and (unsearchable := selectors.unsearchable_providers()):
            form.fields["watch_hours"].help_text += (
                f" {', '.join(unsearchable)} cannot be searched, so for these hours every new notice that could go"
                " that way waits in the review queue, urgent ones too. Enter 0 if no caller will repeat a request."
            )
        return form

    def get_obstacle(self) -> str:
        return "" if self.object.paused else f"{self.object.resumed_by} has already resumed sending."

    def act(self, form: ResumeForm) -> None:
        given = form.cleaned_data
        services.resume(self.object, watch_hours=given["watch_hours"], reason=given["reason"], by=self.actor)
