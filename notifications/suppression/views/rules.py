"""The versions of the rules, and proposing and deciding the next."""

from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import notes_of
from notifications.core.forms import ReasonForm, posted, refusals_shown_on
from notifications.core.labels import REASONS
from notifications.core.permissions import Permission, requires
from notifications.suppression import rules
from notifications.suppression.forms import RulesForm
from notifications.suppression.models import POSSIBLE_REASONS, Rules, RulesDecision

_LEAVES_THE_PAST = "It applies to evidence from then on. Existing suppressions stay until they are lifted."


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


def _confirm(request: HttpRequest, **context: Any) -> HttpResponse:
    return render(request, "console/confirm.html", {"back": reverse("suppression-rules"), **context})


@requires(Permission.CHANGE_SUPPRESSIONS)
def propose(request: HttpRequest) -> HttpResponse:
    form = RulesForm(posted(request), initial={"reasons": rules.in_force().reasons})
    if form.is_valid():
        with refusals_shown_on(form):
            proposal = rules.propose(**form.cleaned_data, by=signed_in(request))
            messages.success(request, f"Proposed version {proposal.version}. It now needs an approver.")
            return redirect("suppression-rules")
    return _confirm(
        request,
        form=form,
        heading="Propose new suppression rules",
        consequence=f"Nothing changes until a second person approves it. {_LEAVES_THE_PAST}",
        verb="Propose",
    )


def _decide(request: HttpRequest, proposal: Rules, verb: str) -> HttpResponse:
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            note = form.cleaned_data["reason"]
            rules.decide(proposal.version, approve=verb == "Approve", note=note, by=signed_in(request))
            messages.success(request, f"Your decision on version {proposal.version} is on the record.")
            return redirect("suppression-rules")
    change = _change(rules.in_force().reasons, proposal.reasons)
    return _confirm(
        request,
        form=form,
        heading=f"{verb} version {proposal.version} of the suppression rules?",
        consequence=f"{change} {_LEAVES_THE_PAST}" if verb == "Approve" else "The rules stay as they are.",
        obstacle="" if proposal == rules.waiting() else "This version has already been decided.",
        verb=verb,
    )


@requires(Permission.APPROVE_SUPPRESSION_RULES)
def decide(request: HttpRequest, version: int, approve: bool) -> HttpResponse:
    return _decide(request, get_object_or_404(Rules, pk=version), "Approve" if approve else "Reject")


@requires(Permission.CHANGE_SUPPRESSIONS)
def withdraw(request: HttpRequest, version: int) -> HttpResponse:
    return _decide(request, get_object_or_404(Rules, pk=version, proposed_by=signed_in(request)), "Withdraw")
