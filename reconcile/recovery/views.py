"""The page that leads an operator from a restore back to sending."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core import clock
from notifications.core.forms import ReasonForm, posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from reconcile.recovery import detection, selectors, services
from reconcile.recovery.models import Recovery


class ResumeForm(ReasonForm):
    understood = forms.BooleanField(
        label="I know why the database went back, and the gap's opt-outs and erasures have been dealt with",
        error_messages={
            "required": "Confirm this first. People who opted out in the gap would be written to."
        },
    )
    watch_hours = forms.IntegerField(
        label="Hours for which new notices are searched for first",
        min_value=0,
        max_value=720,
        initial=24,
        help_text="Cover the longest time after which a caller may repeat a request. Each notice then takes a few"
        " lookups, and is sent if they find nothing.",
    )

    field_order = ["understood", "watch_hours", "reason"]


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


@requires(Permission.PAUSE_SENDING)
def resume(request: HttpRequest, pk: str) -> HttpResponse:
    recovery, form = get_object_or_404(Recovery, pk=pk), ResumeForm(posted(request))
    if not recovery.sends_known and (unsearchable := selectors.progress(recovery).unsearchable):
        form.fields["watch_hours"].help_text += (
            f" {', '.join(unsearchable)} cannot be searched, so for these hours every new notice that could go"
            " that way waits in the review queue, urgent ones too. Enter 0 if no caller will repeat a request."
        )
    if form.is_valid():
        with refusals_shown_on(form):
            given, by = form.cleaned_data, signed_in(request).actor
            services.resume(recovery, watch_hours=given["watch_hours"], reason=given["reason"], by=by)
            messages.success(request, "Sending has resumed.")
            return redirect("recovery")
    context = {
        "form": form,
        "heading": "Resume sending?",
        "verb": "Resume sending",
        "back": reverse("recovery"),
        "consequence": "New notices are sent, and so are those that a person has chosen to send. Notices that may"
        " have gone out in the gap stay held until evidence or a person settles them.",
        "obstacle": "" if recovery.paused else f"{recovery.resumed_by} has already resumed sending.",
    }
    return render(request, "console/confirm.html", context)
