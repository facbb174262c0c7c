"""A mailing's report, its signed pack, the lists behind its figures, and settling those not reached."""

from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.timezone import get_current_timezone, localdate

from notifications.core import clock, sql
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.downloads import download
from notifications.core.errors import Refused
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.core.times import format_time
from notifications.jobs.models import LongJob
from notifications.mailings.forms import FollowUpForm, ReportDateForm
from notifications.mailings.models import Mailing, MailingRow, Settlement
from notifications.mailings.reports import follow_up, progress, report, settling, unreached
from notifications.mailings.reports.descriptions import Describer
from notifications.mailings.reports.forms import FigureForm, SettleForm
from notifications.mailings.reports.lines import LineReader, ReportLine

# Above this, checking the record takes too long for a page, and only the pack does it.
_MOST_ROWS_ON_THE_PAGE = 20_000


@requires(Permission.VIEW_MAILINGS)
def page(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing, form = get_object_or_404(Mailing, pk=pk), ReportDateForm(request.GET)
    context: dict[str, Any] = {"mailing": mailing, "form": form}
    if form.is_valid():
        day = form.cleaned_data["as_of"]
        try:
            reader = report.line_reader(mailing, report.moment_of(day, get_current_timezone()))
            rows, is_now = sum(file.total for file in reader.files), day in (None, localdate(clock.now()))
            context |= {"as_of": reader.as_of, "files": reader.files, "rows": rows, "is_now": is_now}
            if rows <= _MOST_ROWS_ON_THE_PAGE:
                context |= report.totals(reader)
            else:
                context |= {"is_large": True, "summary": report.unchecked_totals(mailing) if is_now else None}
        except Refused as refusal:
            form.add_error(refusal.field or None, refusal.message)
    return render(request, "mailings/report/page.html", context)


@requires(Permission.VIEW_MAILINGS)
def people(request: HttpRequest, pk: UUID) -> HttpResponse:
    """The people behind one figure."""
    mailing, form = get_object_or_404(Mailing, pk=pk), FigureForm(request.GET)
    context: dict[str, Any] = {"mailing": mailing, "form": form}
    if form.is_valid():
        figure = progress.Figure(form.cleaned_data["show"] or progress.Figure.TOTAL)
        reader, ids = LineReader(mailing, clock.now()), progress.first_rows(mailing, [figure])
        page = page_of(MailingRow.objects.filter(id__in=sql.among(ids)), request, newest_first=False)
        listed = Describer(reader, format_time).describe(reader.of_rows([row.id for row in page.rows]))
        context |= {
            "figure": figure,
            "number": len(ids),
            "page": page,
            "listed": listed,
            "files": reader.files,
        }
    return render(request, "mailings/report/people.html", context | {"is_now": True})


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
        return download(unreached.export(self.object, by=self.actor), "not-reached.csv")


class SettleView(ActionView):
    permission = Permission.SETTLE_CASES
    model = MailingRow
    form_class = SettleForm
    template_name = "mailings/report/settle.html"
    heading, verb, success_message = "Settle this recipient", "Settle", "That is on the record."

    @cached_property
    def mailing(self) -> Mailing:
        mailing: Mailing = self.object.upload.mailing
        return mailing

    @cached_property
    def line(self) -> ReportLine:
        if line := settling.line_of(self.mailing, self.object.id):
            return line
        raise Http404

    def get_back_url(self) -> str:
        return reverse("mailing-report", args=[self.mailing.id])

    def get_obstacle(self) -> str:
        return settling.obstacle(self.line)

    def get_state(self) -> object:
        line = self.line
        return str(line.outcome), str(line.current.id), str(line.latest_id), len(line.settlements)

    def get_form_kwargs(self) -> dict[str, Any]:
        ways = [means for means in Settlement.Means.values if not settling.obstacle_to(means, self.line)]
        if not settling.obstacle_to_correcting(self.mailing, self.line):
            ways.append(SettleForm.CORRECT)
        return super().get_form_kwargs() | {"ways": ways}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        [about] = Describer(LineReader(self.mailing, clock.now()), format_time).describe([self.line])
        why_no_address = settling.obstacle_to_correcting(self.mailing, self.line)
        return super().get_context_data(about=about, why_no_address=why_no_address, **kwargs)

    def act(self, form: SettleForm) -> None:
        given, who = form.cleaned_data, (self.mailing.id, self.object.id)
        if given["way"] == SettleForm.CORRECT:
            pause = settling.correct_address(*who, given["address"], reason=given["reason"], by=self.actor)
            self.success_message = f"It is queued for the corrected address.{pause}"
        else:
            settling.settle(*who, given["way"], given["on"], reason=given["reason"], by=self.actor)


class FollowUpView(ActionView):
    permission = Permission.SETTLE_CASES
    model = Mailing
    form_class = FollowUpForm
    back = "mailing"
    heading, verb = "Follow up “{object.name}”", "Send and record"
    consequence = (
        "Each letter, call and “yes” under not_needed is recorded as your word, and settles the recipient's case."
        " {view.about_addresses}"
    )

    @property
    def about_addresses(self) -> str:
        if self.object.is_cancelled:
            return "The mailing was cancelled, so nothing is sent."
        return "The stored notice goes to each corrected address."

    def act(self, form: FollowUpForm) -> HttpResponse:
        file, reason, order = (form.cleaned_data[name] for name in ("file", "reason", "date_order"))
        job = follow_up.start(self.object, file.file, reason=reason, date_order=order, by=self.person)
        return redirect("job", job.id)


@requires(Permission.SETTLE_CASES)
def rows_left(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    job = get_object_or_404(LongJob, pk=pk, kind=follow_up.JOB)
    return download(follow_up.rows_left(job), "rows-not-done.csv")
