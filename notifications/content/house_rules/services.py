"""Proposing, approving and turning down house rules. Nothing changes until a second person approves it."""

from django.db import transaction

from notifications.accounts import inviters
from notifications.accounts.models import Person
from notifications.content.house_rules.models import HouseRule
from notifications.content.house_rules.selectors import KIND
from notifications.content.house_rules.terms import Terms
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.errors import Refused
from notifications.core.permissions import Permission

NOTHING_WAITS = "No proposal for this rule waits for a decision."


def _record(by: Person, action: str, rule: HouseRule, note: str) -> None:
    """With what was proposed, since the rule's row keeps no history."""
    terms = rule.proposed or rule.current
    change = "end" if not rule.proposed else "change" if rule.approved_at else "start"
    detail = {"change": change, "name": terms.name, "covers": terms.scope, "rule": terms.demand}
    audit.record(by.actor, [audit.Entry(f"{KIND}.{action}", KIND, rule.pk, detail, note)])


def _locked(rule: HouseRule) -> HouseRule:
    return HouseRule.objects.select_for_update().get(pk=rule.pk)


def why_cannot_propose(rule: HouseRule) -> str:
    if rule.proposed_by_id:
        return "A proposal for this rule waits for a decision. Approve it or turn it down first."
    return "" if rule.is_in_force else "This rule is not in force."


@transaction.atomic
def propose(rule: HouseRule | None, terms: Terms | None, *, reason: str, by: Person) -> HouseRule:
    """Without a rule, propose a new one. Without terms, propose to end it."""
    if rule:
        if obstacle := why_cannot_propose(rule := _locked(rule)):
            raise Refused(obstacle)
        if terms == rule.current:
            raise Refused("This is what the rule already says.")
    stored = terms.model_dump(mode="json") if terms else None
    rule = rule or HouseRule(terms=stored)
    rule.proposed_terms, rule.proposed_by, rule.proposed_at = stored, by, clock.now()
    rule.save()
    _record(by, "proposed", rule, reason)
    return rule


def why_cannot_approve(rule: HouseRule, person: Person) -> str:
    if not rule.proposed_by_id:
        return NOTHING_WAITS
    if rule.proposed_by_id == person.pk:
        return "You proposed this, so another approver must approve it."
    return inviters.obstacle(person, [rule.proposed_by_id], Permission.APPROVE_TEMPLATES)


def why_cannot_decline(rule: HouseRule, person: Person) -> str:
    if not rule.proposed_by_id:
        return NOTHING_WAITS
    if rule.proposed_by_id != person.pk and not person.has_perm(Permission.APPROVE_TEMPLATES):
        return "Only an approver, or the person who proposed this, can turn it down."
    return ""


def _close_proposal(rule: HouseRule) -> None:
    rule.proposed_terms = rule.proposed_by = rule.proposed_at = None
    rule.save()


@transaction.atomic
def approve(rule: HouseRule, *, by: Person) -> None:
    if obstacle := why_cannot_approve(rule := _locked(rule), by):
        raise Refused(obstacle)
    _record(by, "approved", rule, "")
    if rule.proposed_terms:
        rule.terms, rule.approved_at = rule.proposed_terms, clock.now()
    else:
        rule.ended_at = clock.now()
    _close_proposal(rule)


@transaction.atomic
def decline(rule: HouseRule, *, reason: str, by: Person) -> None:
    if obstacle := why_cannot_decline(rule := _locked(rule), by):
        raise Refused(obstacle)
    _record(by, "declined", rule, reason)
    if not rule.approved_at:
        rule.ended_at = clock.now()
    _close_proposal(rule)
