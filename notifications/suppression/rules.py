"""Which reasons suppress. One person proposes a change, and it takes effect when a second approves it."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction

from notifications.accounts import inviters
from notifications.accounts.models import Person
from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.enums import Reason
from notifications.core.errors import Refused
from notifications.core.permissions import Permission
from notifications.suppression.models import POSSIBLE_REASONS, Rules, RulesDecision


class InForce(NamedTuple):
    version: int
    reasons: tuple[str, ...]


DECIDED = "This version has already been decided."
FIRST = InForce(1, (Reason.OPT_OUT, Reason.COMPLAINT, Reason.INVALID_RECIPIENT))


def in_force() -> InForce:
    rows = sql.fetch(
        "SELECT version, reasons FROM suppression_rules JOIN suppression_rulesdecision ON rules_id = version"
        " WHERE approved ORDER BY version DESC LIMIT 1"
    )
    return InForce(rows[0][0], tuple(rows[0][1])) if rows else FIRST


def waiting() -> Rules | None:
    """The proposal that awaits a decision."""
    return Rules.objects.filter(decision=None).select_related("proposed_by").order_by("version").last()


def obstacle_to_proposing() -> str:
    earlier = waiting()
    return (
        f"Version {earlier.version} is waiting for a decision. Decide or withdraw it first."
        if earlier
        else ""
    )


def _lock_rules() -> None:
    sql.execute("LOCK TABLE suppression_rules IN SHARE ROW EXCLUSIVE MODE")


@transaction.atomic
def propose(reasons: Collection[str], *, note: str, by: Person) -> Rules:
    _lock_rules()
    chosen = [reason.value for reason in POSSIBLE_REASONS if reason in reasons]
    if len(chosen) != len(set(reasons)):
        raise Refused("Only a reason that says something about the address can suppress.", field="reasons")
    if Reason.OPT_OUT not in chosen:
        raise Refused("An opt-out always suppresses.", field="reasons")
    if set(chosen) == set(in_force().reasons):
        raise Refused("These are the reasons that suppress now. Change at least one.", field="reasons")
    if obstacle := obstacle_to_proposing():
        raise Refused(obstacle)
    version = Rules.objects.count() + FIRST.version + 1
    entry = audit.Entry("suppression_rules.proposed", "suppression-rules", version, {"reasons": chosen}, note)
    [event_id] = audit.record(by.actor, [entry])
    return Rules.objects.create(
        version=version, reasons=chosen, proposed_by=by, proposed_at=clock.now(), event_id=event_id
    )


@transaction.atomic
def decide(version: int, *, approve: bool, note: str, by: Person) -> None:
    """Approve or reject the waiting proposal. Rejecting one's own withdraws it."""
    _lock_rules()
    proposal = waiting()
    if not proposal or proposal.version != version:
        raise Refused(DECIDED)
    is_own = proposal.proposed_by == by
    if approve and is_own:
        raise Refused("You proposed this version, so someone else must approve it.")
    proposer = [proposal.proposed_by_id]
    if approve and (obstacle := inviters.obstacle(by, proposer, Permission.APPROVE_SUPPRESSION_RULES)):
        raise Refused(obstacle)
    verb = "approved" if approve else "withdrawn" if is_own else "rejected"
    detail: dict[str, object] = {"reasons": proposal.reasons}
    if tie := inviters.describe_link(by, proposer):
        detail["tie"] = tie
    [event_id] = audit.record(
        by.actor, [audit.Entry(f"suppression_rules.{verb}", "suppression-rules", version, detail, note)]
    )
    RulesDecision.objects.create(
        rules=proposal, approved=approve, person=by, at=clock.now(), event_id=event_id
    )
