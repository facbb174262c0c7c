"""Withdrawing a revision, listing who got it and who did not, and issuing the held notices again."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse

from notifications.content.models import Revision
from notifications.core.action_views import ButtonView
from notifications.core.downloads import download
from notifications.core.forms import ReasonForm
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger.models import Notice
from notifications.ledger.revisions import withdrawal
from notifications.ledger.revisions.reissue import reissue_notices
from notifications.ledger.summary import NoticeSummary, summaries
from templates_admin.views.base import RevisionActionView, find_revision
from templates_admin.views.release import release_state

_FIRST_ROWS = 10


def _find_withdrawn(key: str, number: int) -> Revision:
    revision = find_revision(key, number)
    if not revision.is_withdrawn:
        raise Http404
    return revision


class WithdrawView(RevisionActionView):
    permission = Permission.RELEASE_TEMPLATES
    form_class = ReasonForm
    template_name = "templates_admin/withdraw.html"
    heading, verb, kind = "Withdraw {object.title}?", "Withdraw it now", "danger"
    success_message = "Revision {object.number} is withdrawn."

    def get_obstacle(self) -> str:
        if self.object.is_withdrawn:
            return "This revision has already been withdrawn."
        if self.object.verdict != "approved":
            return "This revision was never approved, so it was never in use."
        return ""

    def get_state(self) -> object:
        return release_state(self.object.template)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            waiting=withdrawal.waiting(self.object).count(),
            is_legal=self.object.document.policy.category == "legal",
            **kwargs,
        )

    def act(self, form: ReasonForm) -> None:
        withdrawal.withdraw_revision(self.object, **form.cleaned_data, by=self.person)

    def get_success_url(self) -> str:
        return reverse("withdrawal", kwargs=self.kwargs)


def _newest(notices: QuerySet[Notice]) -> list[NoticeSummary]:
    return summaries(list(notices.order_by("-id").values_list("id", flat=True)[:_FIRST_ROWS]))


@requires(Permission.VIEW_WITHDRAWALS)
def withdrawal_detail(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision = _find_withdrawn(key, number)
    held_back, undecided = withdrawal.held_back(revision), withdrawal.undecided(revision)
    lists = {"held-back": held_back, "undecided": undecided}
    shown = name if (name := request.GET.get("list", "")) in lists else ""
    page = page_of(lists.get(shown, withdrawal.reached(revision)).values_list("id", named=True), request)
    context = {
        "revision": revision,
        "template": revision.template,
        "shown": shown,
        "held_back": held_back.count(),
        "undecided": undecided.count(),
        "page": page,
        "rows": summaries([row.id for row in page.rows]),
    }
    if not shown:
        context |= {"held_back_rows": _newest(held_back), "undecided_rows": _newest(undecided)}
    return render(request, "templates_admin/withdrawal.html", context)


class ReissueView(RevisionActionView):
    permission = Permission.RELEASE_TEMPLATES
    heading, verb = "Issue the notices that revision {object.number} held back", "Issue them again"
    back = "withdrawal"

    def get_object(self) -> Revision:
        return _find_withdrawn(**self.kwargs)

    @cached_property
    def held_back(self) -> int:
        return withdrawal.held_back(self.object).count()

    def get_obstacle(self) -> str:
        if not self.object.template.released_id:
            return "Release a corrected revision first."
        return "" if self.held_back else "No notice waits to be issued again."

    def get_state(self) -> object:
        return self.object.template.released_id

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if corrected := self.object.template.released:
            kwargs["consequence"] = (
                f"Notices held back: {self.held_back:,}. Each is issued once, under revision {corrected.number},"
                " with its own recipient, data and times. People who may have got the withdrawn wording are not"
                " written to."
            )
        return super().get_context_data(**kwargs)

    def act(self, form: forms.Form) -> None:
        result = reissue_notices(self.object, by=self.person)
        if result.issued or not result.refusals:
            messages.success(self.request, f"Notices issued again: {result.issued:,}.")
        if result.in_mailings:
            messages.info(
                self.request,
                f"Of a mailing: {result.in_mailings:,}. Those leave at its pace, and wait while it is paused.",
            )
        for refusal, count in result.refusals.most_common(5):
            messages.error(self.request, f"Not issued: {count:,}. {refusal}")


class ExportRecipientsView(ButtonView):
    permission = Permission.REVEAL
    back = "withdrawal"
    repeatable = True

    def get_object(self) -> Revision:
        return _find_withdrawn(**self.kwargs)

    def act(self, form: forms.Form) -> StreamingHttpResponse:
        pieces = withdrawal.export_reached(self.object, by=self.actor)
        return download(pieces, f"{self.object.template.key}-{self.object.number}-recipients.csv")
