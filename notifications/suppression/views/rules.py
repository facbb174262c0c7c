"""The versions of the rules, and proposing and deciding the next."""

from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from notifications.core.action_views import ActionView
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import notes_of
from notifications.core.forms import ReasonForm
from notifications.core.labels import REASONS
from notifications.core.permissions import Permission, requires
from notifications.suppression import rules
from notifications.suppression.forms import RulesForm
from notifications.suppression.models import POSSIBLE_REASONS, Rules, RulesDecision

_FROM_THEN_ON = "It applies to evidence from then on. Existing suppressions stay until they are lifted."


def _change(before: Collection[str], after: Collection[str]) -> str:
    said = [
        f"{verb} when {REASONS[reason]}."
        for verb, reasons in (
            ("Suppress", set(after) - set(before)),
            ("No longer suppress", set(before) - set(after)),
        )
        for reason in sorted(reasons)
    ]
    return " ".join(said)


@requires(Permission.SIGNED_IN)
def versions(request: HttpRequest) -> HttpResponse:
    proposals = list(Rules.objects.order_by("version"))
    decisions = RulesDecision.objects.in_bulk()
    events = AuditEvent.objects.in_bulk(
        [p.event_id for p in proposals] + [d.event_id for d in decisions.values()]
    )
    notes = notes_of(list(events.values()))
    history = []
    before: Collection[str] = rules.FIRST.reasons
    for proposal in proposals:
        decision = decisions.get(proposal.version)
        steps = [events[each.event_id] for each in (proposal, decision) if each]
        history.append(
            {
                "proposal": proposal,
                "decision": decision,
                "change": _change(before, proposal.reasons),
                "steps": [(step.action.partition(".")[2], step, notes.get(step.id)) for step in steps],
            }
        )
        before = proposal.reasons if decision and decision.approved else before
    in_force = rules.in_force()
    context = {
        "in_force": in_force,
        "others": [reason for reason in POSSIBLE_REASONS if reason not in in_force.reasons],
        "history": history[::-1],
        "waiting": rules.waiting(),
    }
    return render(request, "suppression/rules.html", context)


class ProposeView(ActionView):
    permission = Permission.CHANGE_SUPPRESSIONS
    form_class = RulesForm
    back = "suppression-rules"
    heading, verb = "Propose new suppression rules", "Propose"
    consequence = f"Nothing changes until a second person approves it. {_FROM_THEN_ON}"

    def get_initial(self) -> dict[str, Any]:
        return {"reasons": rules.in_force().reasons}

    def get_state(self) -> object:
        return self.get_initial()

    def get_obstacle(self) -> str:
        return rules.obstacle_to_proposing()

    def act(self, form: RulesForm) -> None:
        proposal = rules.propose(**form.cleaned_data, by=self.person)
        messages.success(self.request, f"Proposed version {proposal.version}. It now needs an approver.")


class _DecisionView(ActionView):
    permission = Permission.APPROVE_SUPPRESSION_RULES
    model = Rules
    form_class = ReasonForm
    back = "suppression-rules"
    heading = "{view.verb} version {object.version} of the suppression rules?"
    consequence = "The rules stay as they are."
    success_message = "Your decision on version {object.version} is on the record."
    approves = False

    def get_obstacle(self) -> str:
        return "" if self.object == rules.waiting() else rules.DECIDED

    def act(self, form: ReasonForm) -> None:
        rules.decide(
            self.object.version, approve=self.approves, note=form.cleaned_data["reason"], by=self.person
        )


class ApproveView(_DecisionView):
    verb, approves = "Approve", True
    consequence = "{view.change} " + _FROM_THEN_ON

    @property
    def change(self) -> str:
        return _change(rules.in_force().reasons, self.object.reasons)


class RejectView(_DecisionView):
    verb = "Reject"


class WithdrawView(_DecisionView):
    permission = Permission.CHANGE_SUPPRESSIONS
    verb = "Withdraw"

    def get_object(self) -> Rules:
        return get_object_or_404(Rules, pk=self.kwargs["pk"], proposed_by=self.person)
