from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core import clock
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.jobs import workers
from notifications.ledger import bulk as ledger_bulk
from notifications.ledger.actions import base, preconditions
from notifications.ledger.forms import DecisionForm
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.models import Case
from notifications.ledger.rules import duties
from notifications.ledger.stats import backlog, tallies
from notifications.ledger.summary import summaries
from notifications.ledger.timeline import labels
from notifications.ledger.views import notice_context, render_live
from reconcile.review import bulk, provider_records, selectors
from reconcile.review.choices import CHOICES, HANDLING, RESOLUTIONS, Choice
from reconcile.review.filters import CaseFilter
from reconcile.review.forms import SendForm

_SAMPLE_SIZE = 5


class Offer(NamedTuple):
    name: str
    choice: Choice
    obstacle: str = ""
    risk: str = ""


def _rows(cases: list[Case]) -> list[tuple[Any, ...]]:
    """A case whose notice has just been purged is left out."""
    notices = {row.notice.id: row for row in summaries([case.notice_id for case in cases])}
    return [
        (case, labels.CASES[case.cause], notices[case.notice_id], RESOLUTIONS.get(case.resolution))
        for case in cases
        if case.notice_id in notices
    ]


def _choice(name: str) -> Choice:
    if name not in CHOICES:
        raise Http404
    return CHOICES[name]


def _query(filters: CaseFilter) -> dict[str, str]:
    return {name: filters.data[name] for name in filters.fields if filters.data.get(name)}


@requires(Permission.VIEW_CASES)
def queue(request: HttpRequest) -> HttpResponse:
    filters, now = CaseFilter(request.GET, signed_in(request)), clock.now()
    cases = filters.cases(now)
    owned = cases.select_related("owner")
    page = page_of(owned, request) if filters.resolved else selectors.page_by_deadline(owned, request)
    tallies.fold()
    groups = [] if filters.resolved else selectors.groups(cases, now)
    context = {
        "filters": filters,
        "page": page,
        "resolved": filters.resolved,
        "groups": groups,
        "total": sum(group["size"] for group in groups),
        "rows": _rows(page.rows),
        "now": now,
        "checking": backlog.unknowns_being_checked(),
        "last_run": workers.last_beats()["reconcile"],
    }
    return render(request, "review/queue.html", context)


@requires(Permission.VIEW_CASES)
def case(request: HttpRequest, pk: UUID) -> HttpResponse:
    found, person = get_object_or_404(Case.objects.select_related("owner"), pk=pk), signed_in(request)
    context = notice_context(found.notice_id)
    notice = context["notice"]
    action_context = preconditions.load_context({notice.id: notice}, person.actor)
    offers = [
        Offer(name, c, c.action.obstacle(notice, action_context), c.risk_for(notice))
        for name, c in CHOICES.items()
    ]
    handling = [offer for offer in offers if offer.choice.group == HANDLING]
    decisions = [offer for offer in offers if offer.choice.group != HANDLING]
    context |= {
        "case": found,
        "about": labels.CASES[found.cause],
        "resolution": RESOLUTIONS.get(found.resolution),
        "late": found.deadline < action_context.now,
        "handling": [offer for offer in handling if not offer.obstacle],
        "possible": [offer for offer in decisions if not offer.obstacle],
        "impossible": [offer for offer in decisions if offer.obstacle],
        "traces": provider_records.traces(notice),
        "next_case": selectors.next_for(person, found),
    }
    return render_live(request, "review/case.html", context)


@requires(Permission.SETTLE_CASES)
def settle(request: HttpRequest, pk: UUID, name: str) -> HttpResponse:
    choice, person = _choice(name), signed_in(request)
    notice_id = get_object_or_404(Case, pk=pk).notice_id
    form = choice.form(posted(request))
    if isinstance(form, SendForm) and not any(
        map(duties.may_have_arrived, read_notices([notice_id]).values())
    ):
        # Nobody can get it twice, and a tick that is always asked for is soon not read.
        del form.fields["accept_risk"]
    if form.is_valid():
        with refusals_shown_on(form):
            (choice.through or choice.action)([pk], by=person.actor, **form.arguments())
            messages.success(request, choice.done)
            return redirect("case", pk)
    found = Case.objects.select_related("owner").get(pk=pk)
    [(_, _, row, resolution)] = _rows([found])
    action_context = preconditions.load_context({row.notice.id: row.notice}, person.actor)
    context = {
        "form": form,
        "case": found,
        "row": row,
        "resolution": resolution,
        "choice": choice,
        "risk": choice.risk_for(row.notice),
        "obstacle": base.RESOLVED
        if found.resolved_at
        else choice.action.obstacle(row.notice, action_context),
        "stale": base.NEWS if base.NEWS in form.non_field_errors() else "",
        "colleague": found.owner if found.owner != person else None,
    }
    return render(request, "review/settle.html", context)


@requires(Permission.SETTLE_CASES)
def choose_for_all(request: HttpRequest) -> HttpResponse:
    filters = CaseFilter(request.GET, signed_in(request))
    if not filters.is_valid():
        return redirect(reverse("review", query=_query(filters)))
    context = {
        "scope": filters.in_words(),
        "total": bulk.matching(filters, clock.now()).count(),
        "offers": [Offer(name, choice) for name, choice in CHOICES.items() if choice.in_bulk],
    }
    return render(request, "review/bulk_choices.html", context)


@requires(Permission.SETTLE_CASES)
def settle_all(request: HttpRequest, name: str) -> HttpResponse:
    choice, person = _choice(name), signed_in(request)
    filters = CaseFilter(request.GET, person)
    if not choice.in_bulk:
        raise Http404
    if not filters.is_valid():
        return redirect(reverse("review", query=_query(filters)))
    form = choice.form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("job", bulk.start(name, filters, form.arguments(), person).id)
    now = clock.now()
    cases = bulk.matching(filters, (form.is_bound and form.cleaned_data.get("as_of")) or now)
    context = {
        "form": form,
        "choice": choice,
        "scope": filters.in_words(),
        "preview": bulk.preview(name, cases, person),
        "groups": selectors.groups(cases, now),
        "rows": _rows(list(cases.select_related("owner").order_by("deadline", "id")[:_SAMPLE_SIZE])),
        "now": now,
    }
    return render(request, "review/bulk.html", context)


@requires(Permission.SETTLE_CASES)
def sweep_notices(request: HttpRequest, name: str) -> HttpResponse:
    query, form, sweep = request.GET.dict(), DecisionForm(posted(request)), ledger_bulk.LIST_ACTIONS[name]
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(
                "job", ledger_bulk.start_list_action(name, query, signed_in(request), **form.arguments()).id
            )
    notices = ledger_bulk.candidates(name, query, clock.now())
    counts = list(
        notices.values_list("template__name").annotate(n=Count("id")).order_by("-n", "template__name")
    )
    context = {
        "form": form,
        "counts": counts,
        "heading": ledger_bulk.list_action_title(name, sum(number for _, number in counts)),
        "consequence": sweep.consequence,
        "obstacle": "" if counts else sweep.none,
        "verb": sweep.verb,
        "kind": sweep.kind,
        "way_out": "Leave them",
        "back": reverse("notices", query=query),
    }
    return render(request, "ledger/list_action.html", context)
