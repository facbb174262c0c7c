"""The review queue, a case's page, and deciding one case or many.

With htmx, a case is decided in a dialog on whichever page its link is. Without it, each step is a page.
"""

from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import trigger_client_event

from notifications.accounts.context import signed_in
from notifications.core import clock
from notifications.core.action_views import ActionView
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, htmx_of, requires
from notifications.jobs import workers
from notifications.ledger.actions import base, preconditions
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.forms import DecisionForm
from notifications.ledger.models import Case
from notifications.ledger.rules import duties
from notifications.ledger.rules.records import Notice
from notifications.ledger.stats.enums import UnknownOutcome
from notifications.ledger.summary import NoticeSummary, summaries
from notifications.ledger.timeline import labels, next_step
from notifications.ledger.views import notice_context, render_live
from reconcile.review import bulk, provider_records, selectors
from reconcile.review.choices import CHOICES, HANDLING, RESOLUTIONS, Choice
from reconcile.review.filters import CaseFilter
from reconcile.review.forms import SendForm

_SAMPLE_SIZE = 5


class Offer(NamedTuple):
    """A choice as it stands for one case."""

    name: str
    choice: Choice
    obstacle: str = ""
    risk: str = ""


class CaseSummary(NamedTuple):
    case: Case
    about: labels.CaseWords
    notice: NoticeSummary
    resolution: str | None


def _summaries(cases: list[Case]) -> list[CaseSummary]:
    """A case whose notice has just been purged is left out."""
    notices = {row.notice.id: row for row in summaries([case.notice_id for case in cases])}
    return [
        CaseSummary(case, labels.CASES[case.cause], notices[case.notice_id], RESOLUTIONS.get(case.resolution))
        for case in cases
        if case.notice_id in notices
    ]


def _case_or_404(pk: UUID) -> CaseSummary:
    if found := _summaries([get_object_or_404(Case.objects.select_related("owner"), pk=pk)]):
        return found[0]
    raise Http404


def _choice_or_404(name: str) -> Choice:
    if name not in CHOICES:
        raise Http404
    return CHOICES[name]


def _is_in_dialog(request: HttpRequest) -> bool:
    return htmx_of(request).target == "decision"


class QueueView(ListView):
    permission, filterset_class, template_name = Permission.VIEW_CASES, CaseFilter, "review/queue.html"

    def get_page(self, rows: QuerySet[Case]) -> Page:
        rows = rows.select_related("owner")
        return (
            super().get_page(rows)
            if self.filterset.resolved
            else selectors.page_by_deadline(rows, self.request)
        )

    def get_rows(self, page: Page) -> list[CaseSummary]:
        return _summaries(page.rows)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        filters = self.filterset
        groups = [] if filters.resolved else selectors.groups(filters.qs, filters.now)
        return super().get_context_data(
            resolved=filters.resolved,
            groups=groups,
            total=sum(group["size"] for group in groups),
            now=filters.now,
            checking=NoticeFilter({"unknown": UnknownOutcome.CHECKING}).qs.count(),
            last_run=workers.last_beats()["reconcile"],
            **kwargs,
        )


def _offers(notice: Notice, request: HttpRequest) -> dict[str, list[Offer]]:
    context = preconditions.load_context({notice.id: notice}, signed_in(request).actor)
    offers = [
        Offer(name, choice, choice.action.obstacle(notice, context), choice.risk_for(notice))
        for name, choice in CHOICES.items()
    ]
    decisions = [offer for offer in offers if offer.choice.group != HANDLING]
    return {
        "handling": [offer for offer in offers if offer.choice.group == HANDLING and not offer.obstacle],
        "possible": [offer for offer in decisions if not offer.obstacle],
        "impossible": [offer for offer in decisions if offer.obstacle],
    }


@requires(Permission.VIEW_CASES)
@vary_on_headers("HX-Target")
def case_detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    case, about, row, resolution = _case_or_404(pk)
    context = {"case": case, "about": about, "resolution": resolution, **_offers(row.notice, request)}
    if _is_in_dialog(request):
        return render(request, "review/case_dialog.html", context | {"row": row})
    page = {
        "late": case.deadline < clock.now(),
        "traces": provider_records.traces(row.notice),
        "next_case": selectors.next_for(signed_in(request), case),
    }
    return render_live(request, "review/case.html", notice_context(case.notice_id) | context | page)


@method_decorator(vary_on_headers("HX-Target"), name="dispatch")
class DecideView(ActionView):
    """Carries out one choice on one case. The form's `as_of` has it refused if evidence has come meanwhile."""

    permission = Permission.SETTLE_CASES

    @cached_property
    def choice(self) -> Choice:
        return _choice_or_404(self.kwargs["name"])

    def get_object(self) -> CaseSummary:
        return _case_or_404(self.kwargs["pk"])

    @property
    def notice(self) -> Notice:
        notice: Notice = self.object.notice.notice
        return notice

    @property
    def colleague(self) -> Any:
        owner = self.object.case.owner
        return owner if owner != self.person else None

    def get_initial(self) -> dict[str, Any]:
        return {"owner": self.object.case.owner_id}

    def get_form(self, form_class: Any = None) -> DecisionForm:
        form: DecisionForm = super().get_form(self.choice.form)
        if isinstance(form, SendForm) and not duties.may_have_arrived(self.notice):
            # Nobody can get it twice, and a tick that is always asked for is soon not read.
            del form.fields["accept_risk"]
        return form

    def get_state(self) -> object:
        if "owner" in self.choice.form.base_fields:
            return self.get_initial()
        return {"colleague": self.colleague.pk} if self.choice.decides and self.colleague else {}

    def get_obstacle(self) -> str:
        if self.object.case.resolved_at:
            return base.RESOLVED
        context = preconditions.load_context({self.notice.id: self.notice}, self.actor)
        return self.choice.action.obstacle(self.notice, context)

    def get_template_names(self) -> list[str]:
        return ["review/decide_form.html" if _is_in_dialog(self.request) else "review/decide.html"]

    def get_back_url(self) -> str:
        return reverse("case", args=[self.kwargs["pk"]])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        case, _, row, resolution = self.object
        return super().get_context_data(
            case=case,
            row=row,
            resolution=resolution,
            choice=self.choice,
            risk=self.choice.risk_for(self.notice),
            colleague=self.colleague,
            in_dialog=_is_in_dialog(self.request),
            **kwargs,
        )

    def form_invalid(self, form: DecisionForm) -> HttpResponse:
        # After new evidence the person must look at the case again, so the form is not offered.
        has_new_evidence = base.NEW_EVIDENCE in form.non_field_errors()
        return self.show_form(form, obstacle=base.NEW_EVIDENCE if has_new_evidence else self.obstacle)

    def act(self, form: DecisionForm) -> HttpResponse:
        (self.choice.service or self.choice.action)([self.kwargs["pk"]], by=self.actor, **form.arguments())
        waits = next_step.pause_note([self.notice]) if self.choice.action.sends else ""
        messages.success(self.request, self.choice.done + waits)
        if _is_in_dialog(self.request):
            return trigger_client_event(HttpResponse(status=204), "decided")
        return redirect(self.get_back_url())


@requires(Permission.SETTLE_CASES)
def bulk_choices(request: HttpRequest) -> HttpResponse:
    filters = CaseFilter(request.GET, request=request)
    if not filters.is_valid():
        return redirect(reverse("review", query=filters.query))
    context = {
        "scope": filters.in_words(),
        "total": bulk.matching(filters.query, signed_in(request), filters.now).count(),
        "offers": [Offer(name, choice) for name, choice in CHOICES.items() if choice.in_bulk],
    }
    return render(request, "review/bulk_choices.html", context)


class DecideAllView(ActionView):
    """Previews one choice for the cases that the query string gives, and starts the job that carries it out."""

    permission, template_name = Permission.SETTLE_CASES, "review/bulk.html"

    def get_object(self) -> Choice:
        choice = _choice_or_404(self.kwargs["name"])
        if not choice.in_bulk:
            raise Http404
        return choice

    def get_form_class(self) -> type[DecisionForm]:
        form_class: type[DecisionForm] = self.object.form
        return form_class

    @cached_property
    def filters(self) -> CaseFilter:
        return CaseFilter(self.request.GET, request=self.request)

    @cached_property
    def cases(self) -> QuerySet[Case]:
        return bulk.matching(self.filters.query, self.person, self.get_form().shown_at)

    def get_obstacle(self) -> str:
        if self.cases.exists():
            return ""
        return bulk.NONE_LEFT if self.request.POST else "No open case matches."

    def get_back_url(self) -> str:
        return reverse("review", query=self.filters.query)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        first = self.cases.select_related("owner").order_by("deadline", "id")[:_SAMPLE_SIZE]
        return super().get_context_data(
            choice=self.object,
            scope=self.filters.in_words(),
            preview=bulk.preview(self.kwargs["name"], self.cases, self.person),
            groups=selectors.groups(self.cases, self.filters.now),
            rows=_summaries(list(first)),
            now=self.filters.now,
            **kwargs,
        )

    def act(self, form: DecisionForm) -> HttpResponse:
        job = bulk.start(self.kwargs["name"], self.filters.query, form.arguments(), self.person)
        return redirect("job", job.id)
