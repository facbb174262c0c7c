"""A mailing's report, its signed pack, and the follow-up of those not reached."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.timezone import get_current_timezone

from notifications.core.action_views import ActionView, ButtonView
from notifications.core.downloads import download
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, requires
from notifications.jobs.models import LongJob
from notifications.mailings.forms import FollowUpForm, ReportDateForm
from notifications.mailings.models import Mailing
from notifications.mailings.reports import follow_up, report

# Above this, working the totals out takes too long for a page, and they are only in the pack.
_MOST_ROWS_ON_THE_PAGE = 20_000


@requires(Permission.VIEW_MAILINGS)
def page(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing, form = get_object_or_404(Mailing, pk=pk), ReportDateForm(request.GET)
    context = {"mailing": mailing, "form": form}
    if form.is_valid():
        try:
            as_of = report.moment_of(form.cleaned_data["as_of"], get_current_timezone())
            report.line_reader(mailing, as_of)
            is_small = sum(file.total for file in mailing.files) <= _MOST_ROWS_ON_THE_PAGE
            context |= {"as_of": as_of, **(report.totals(mailing, as_of) if is_small else {})}
        except Refused as refusal:
            form.add_error(refusal.field or None, refusal.message)
    return render(request, "mailings/report/page.html", context)


class PackView(ButtonView):
    permission = Permission.REVEAL
    model = Mailing
    form_class = ReportDateForm
    repeatable = True

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"data": self.request.GET}

    def get_back_url(self) -> str:
        return reverse("mailing-report", kwargs=self.kwargs, query=self.request.GET)

    def act(self, form: ReportDateForm) -> HttpResponseBase:
        pack = report.export(
            self.object, form.cleaned_data["as_of"], by=self.actor, zone=get_current_timezone()
        )
        return download(pack, f"mailing-{self.object.id}.zip")


class UnreachedView(ButtonView):
    permission = Permission.REVEAL
    model = Mailing
    back = "mailing"
    repeatable = True

    def act(self, form: forms.Form) -> HttpResponseBase:
        return download(follow_up.export_unreached(self.object, by=self.actor), "not-reached.csv")


class FollowUpView(ActionView):
    permission = Permission.SETTLE_CASES
    model = Mailing
    form_class = FollowUpForm
    back = "mailing"
    heading, verb = "Follow up “{object.name}”", "Send and record"
    consequence = (
        "The stored notice goes at once to each corrected address, and each letter is recorded as"
        " your word. Both settle the recipient's case."
    )

    def act(self, form: FollowUpForm) -> HttpResponse:
        file, reason, order = (form.cleaned_data[name] for name in ("file", "reason", "date_order"))
        job = follow_up.start(self.object, file.file, reason=reason, date_order=order, by=self.person)
        return redirect("job", job.id)


@requires(Permission.SETTLE_CASES)
def rows_left(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    job = get_object_or_404(LongJob, pk=pk, kind=follow_up.JOB)
    return download(follow_up.rows_left(job), "rows-not-done.csv")
