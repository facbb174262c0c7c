"""Switching a provider to observation mode and back, and the list of what it only showed."""

from collections import Counter

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core import downloads
from notifications.core.forms import DatedFilter, ReasonForm, choice_filter, posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, requires
from notifications.ledger.models import Decision
from notifications.ledger.recording.suppressing import SUPPRESSION
from notifications.ledger.routing import observation
from notifications.ledger.routing import shown as listing
from notifications.ledger.routing.forms import EnforceForm
from notifications.ledger.routing.views.controls import confirm, control_or_404, done
from notifications.ledger.timeline.traffic_sentences import SHOWN

_KINDS = {label.lower(): label for label in SHOWN.values()}


class Filters(DatedFilter):
    kind = choice_filter("Would have been", _KINDS.items())

    field_order = ["kind"]

    def matching(self, provider: str) -> QuerySet[Decision]:
        if not self.is_valid():
            return Decision.objects.none()
        rows = self.within_dates(observation.shown(provider))
        if label := _KINDS.get(self.cleaned_data["kind"]):
            rows = rows.filter(cause__in=[cause for cause in SHOWN if SHOWN[cause] == label])
        return rows


@requires(Permission.ADMINISTER)
def observe(request: HttpRequest, name: str) -> HttpResponse:
    control = control_or_404(name)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            observation.begin(name, reason=form.cleaned_data["reason"], by=signed_in(request).actor)
            return done(request, f"“{name}” is in observation mode.")
    return confirm(
        request,
        form,
        f"Only observe “{name}”?",
        "Start observing",
        consequence="It still sends notices, and its evidence is still gathered. The retries, resends, fallbacks"
        " and suppressions that would follow are only shown, and are not sent later. Opt-outs and complaints"
        " still apply. A notice that it never took, or that stays unknown, goes to the review queue.",
        obstacle="It is already in observation mode." if control.observing_since else "",
    )


@requires(Permission.ADMINISTER)
def enforce(request: HttpRequest, name: str) -> HttpResponse:
    since = control_or_404(name).observing_since
    form, heading = EnforceForm(posted(request)), f"Enforce the policy for “{name}”?"
    if not since:
        return confirm(request, form, heading, "", obstacle="It is not in observation mode.")
    if form.is_valid():
        given = form.cleaned_data
        with refusals_shown_on(form):
            up_to = given["newest"] if given["suppress"] else None
            job = observation.enforce(
                name, suppress_up_to=up_to, reason=given["reason"], by=signed_in(request)
            )
            messages.success(request, f"The policy is enforced for “{name}”. Nothing earlier is sent.")
            return redirect("job", job.id) if job else redirect("sending")
    preview = observation.preview(name, since)
    form.initial["newest"] = preview.newest
    if SUPPRESSION not in preview.shown:
        del form.fields["suppress"]
    counts = Counter(dict.fromkeys(_KINDS, 0))
    for cause, count in preview.shown.items():
        counts[SHOWN[cause].lower()] += count
    context = {"name": name, "since": since, "counts": [(k, f"{n:,}") for k, n in counts.items()]}
    checked = f"{preview.still_checked:,}"
    return confirm(
        request, form, heading, "Enforce", "traffic/enforce.html", still_checked=checked, **context
    )


@requires(Permission.VIEW_CASES)
def shown(request: HttpRequest, name: str) -> HttpResponse:
    control, filters = control_or_404(name), Filters(request.GET)
    page = page_of(filters.matching(name), request)
    context = {"control": control, "filters": filters, "page": page, "rows": listing.rows(page.rows)}
    return render(request, "traffic/shown.html", context)


@requires(Permission.VIEW_CASES)
@require_POST
def export(request: HttpRequest, name: str) -> HttpResponseBase:
    control_or_404(name)
    filters = Filters(request.GET)
    if not filters.is_valid():
        return redirect(reverse("shown", args=[name], query=request.GET))
    reveal, by = has(request, Permission.REVEAL), signed_in(request).actor
    return downloads.download(
        listing.export(name, filters.matching(name), reveal=reveal, by=by), f"shown-{name}.csv"
    )
