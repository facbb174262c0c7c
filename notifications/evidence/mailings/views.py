from datetime import date
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.utils.timezone import get_current_timezone
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.context import signed_in
from notifications.accounts.scopes import KeyScope
from notifications.console.access import Permission, requires
from notifications.console.api import PathId, Problem, refuse_unknown_filters
from notifications.console.downloads import download
from notifications.console.forms import refusals_shown_on
from notifications.evidence.api import ZIP
from notifications.evidence.mailings import report
from notifications.mailings.api import mailing_or_404
from notifications.mailings.models import Mailing

# Above this, working the totals out takes too long for a page, and they are only in the pack.
_MOST_ROWS_ON_THE_PAGE = 20_000

router = Router(tags=["Mailings"])


class ReportQuery(Schema):
    as_of: date | None = Field(
        None, description="The end of this day in the instance's zone. If left out, now."
    )


class _AsOf(forms.Form):
    as_of = forms.DateField(
        label="As of the end of",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="Empty means this moment.",
    )


@requires(Permission.VIEW_MAILINGS)
def page(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    mailing, form = get_object_or_404(Mailing, pk=pk), _AsOf(request.GET)
    context = {"mailing": mailing, "form": form}
    if form.is_valid():
        with refusals_shown_on(form):
            as_of = report.moment_of(form.cleaned_data["as_of"], get_current_timezone())
            report.teller_for(mailing, as_of)
            is_small = sum(file.total for file in mailing.files) <= _MOST_ROWS_ON_THE_PAGE
            context |= {"as_of": as_of, **(report.totals(mailing, as_of) if is_small else {})}
    return render(request, "evidence/mailing_report.html", context)


@requires(Permission.REVEAL)
def pack(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    mailing, form = get_object_or_404(Mailing, pk=pk), _AsOf(request.GET)
    if request.method == "POST" and form.is_valid():
        with refusals_shown_on(form):
            pieces = report.export(
                mailing, form.cleaned_data["as_of"], by=signed_in(request).actor, zone=get_current_timezone()
            )
            return download(pieces, f"mailing-{pk}.zip")
    return page(request, pk)


@router.get(
    "/mailings/{mailing_id}/report",
    response={404: Problem, 422: Problem},
    summary="Download a mailing's report",
    **needs(KeyScope.READ_EVIDENCE, responses={200: ZIP}),
)
def get_mailing_report(
    request: HttpRequest, mailing_id: PathId, query: Query[ReportQuery]
) -> StreamingHttpResponse:
    """A signed pack with a line for each row, as of the end of a day or now. The call goes on the audit trail."""
    refuse_unknown_filters(request, query)
    mailing = mailing_or_404(mailing_id)
    return download(report.export(mailing, query.as_of, by=caller(request)), f"mailing-{mailing.id}.zip")


urlpatterns = [
    path("mailings/<uuid:pk>/report/", page, name="mailing-report"),
    path("mailings/<uuid:pk>/report/pack/", pack, name="mailing-pack"),
]
