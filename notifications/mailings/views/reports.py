from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.timezone import get_current_timezone

from notifications.accounts.context import signed_in
from notifications.core.downloads import download
from notifications.core.forms import refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.mailings.models import Mailing
from notifications.mailings.reports import report

# Above this, working the totals out takes too long for a page, and they are only in the pack.
_MOST_ROWS_ON_THE_PAGE = 20_000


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
            report.line_reader(mailing, as_of)
            is_small = sum(file.total for file in mailing.files) <= _MOST_ROWS_ON_THE_PAGE
            context |= {"as_of": as_of, **(report.totals(mailing, as_of) if is_small else {})}
    return render(request, "mailings/report/page.html", context)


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
