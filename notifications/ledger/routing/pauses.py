"""Pauses and resumes a provider or a template: for a person, for an API key, or after a provider's replies."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from more_itertools import chunked

from notifications.content.models import Template
from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.enums import UNSETTLED, Answer, State
from notifications.core.errors import Refused
from notifications.ledger import provider_registry
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.models import Attempt, Throttle
from notifications.ledger.routing.models import ProviderControl, SendingPause
from notifications.ledger.rules import health, transitions
from notifications.ledger.rules.enums import DecisionKind
from notifications.providers.base import Report
from notifications.providers.mail import ADDS_FOOTER

_BATCH = 1000
_COUNT = """
    INSERT INTO ledger_control AS control (provider, failures_in_a_row) VALUES (%(provider)s, %(failures)s)
    ON CONFLICT (provider) DO UPDATE
    SET failures_in_a_row = %(failures)s + CASE WHEN %(reset)s THEN 0 ELSE control.failures_in_a_row END
    RETURNING failures_in_a_row
"""
# All that a healthy provider costs: one statement that writes nothing.
_CLEAR = """
    WITH cleared AS (
        UPDATE ledger_control SET failures_in_a_row = 0 WHERE provider = %(provider)s AND failures_in_a_row > 0
    ) SELECT 1 FROM ledger_stoppage WHERE provider = %(provider)s AND ended_at IS NULL AND probed
"""


def in_force() -> QuerySet[SendingPause]:
    return SendingPause.objects.filter(ended_at=None)


def locked_control(provider: str) -> ProviderControl:
    """Lock the provider's row, so that changes to one provider take turns."""
    return ProviderControl.objects.select_for_update().get_or_create(provider=provider)[0]


def lock(subject: str | Template) -> tuple[dict[str, Any], str, object]:
    """Lock a provider or a template. Return the columns that name it, and its kind and id for the audit trail."""
    if isinstance(subject, Template):
        Template.objects.select_for_update(no_key=True).get(pk=subject.pk)
        return {"provider": "", "template": subject}, "template", subject.key
    locked_control(subject)
    return {"provider": subject}, "provider", subject


def why_not_pause(subject: str | Template) -> str:
    earlier = pauses_of(subject).filter(cause=SendingPause.Cause.BY_PERSON).first()
    return f"{earlier.by} has already paused it." if earlier else ""


@transaction.atomic
def pause(subject: str | Template, *, reason: str, by: Actor) -> None:
    """Keep a provider's or a template's notices waiting until a person resumes it. Checks go on."""
    columns, kind, name = lock(subject)
    if obstacle := why_not_pause(subject):
        raise Refused(obstacle)
    [event_id] = audit.record(by, [audit.Entry(f"{kind}.paused", kind, name, note=reason)])
    SendingPause.objects.create(
        id=event_id, **columns, cause=SendingPause.Cause.BY_PERSON, since=clock.now(), by=by.name
    )


@transaction.atomic
def resume(subject: str | Template, *, reason: str, by: Actor, pace: int | None = None) -> int:
    """End every pause of a provider or a template. Return how many unknowns are checked again."""
    columns, kind, name = lock(subject)
    if not in_force().filter(**columns).exists():
        raise Refused("It is not paused, so nothing was done.")
    entry = audit.Entry(f"{kind}.resumed", kind, name, {"pace": pace} if pace else {}, reason)
    [event_id] = audit.record(by, [entry])
    in_force().filter(**columns).update(ended_at=clock.now(), ended_by=by.name, end_event_id=event_id)
    if isinstance(subject, Template):
        return 0
    if pace:
        ProviderControl.objects.filter(provider=subject).update(pace=pace)
    return _restart(subject)


def note_replies(provider: str, replies: Sequence[Report]) -> None:
    """Pause a provider that refuses the account or keeps failing, and resume one that passed its probe."""
    if codes := {reply.code for reply in replies if reply.answer == Answer.ACCOUNT_REFUSED}:
        cause = SendingPause.Cause.ADDS_FOOTER if ADDS_FOOTER in codes else SendingPause.Cause.ACCOUNT_REFUSED
        _pause_automatically(provider, cause)
        return
    failures, reset = health.trailing_failures(replies)
    terms = {"provider": provider, "failures": failures, "reset": reset}
    if failures and sql.fetch(_COUNT, terms)[0][0] >= health.FAILURES_TO_PAUSE:
        _pause_automatically(provider, SendingPause.Cause.FAILING)
    elif reset and not failures and sql.fetch(_CLEAR, terms):
        _resume_automatically(provider)


@transaction.atomic
def _pause_automatically(provider: str, cause: SendingPause.Cause) -> None:
    locked_control(provider)
    if in_force().filter(provider=provider, probe_at__isnull=False).exists():
        return
    entry = audit.Entry("provider.paused", "provider", provider, {"cause": cause})
    [event_id] = audit.record(audit.SYSTEM, [entry])
    now = clock.now()
    SendingPause.objects.create(
        id=event_id,
        provider=provider,
        cause=cause,
        since=now,
        by=audit.SYSTEM.name,
        probe_at=health.next_probe(now, now),
    )


@transaction.atomic
def _resume_automatically(provider: str) -> None:
    locked_control(provider)
    if in_force().filter(provider=provider, probed=True).update(ended_at=clock.now()):
        audit.record(
            audit.SYSTEM, [audit.Entry("provider.resumed", "provider", provider, {"cause": "probe"})]
        )
        _restart(provider)


def take_probe(provider: str) -> SendingPause | None:
    """The pause whose probe is due, locked so that one worker sends it."""
    due = in_force().filter(provider=provider, probe_at__lte=clock.now())
    return due.select_for_update(skip_locked=True).first()


def note_probe(pause: SendingPause) -> None:
    pause.probed, pause.probe_at = True, health.next_probe(pause.since, clock.now())
    pause.save(update_fields=["probed", "probe_at"])


def _restart(provider: str) -> int:
    """Start sending at the set pace, and ask again about everything that the trouble left unknown."""
    ProviderControl.objects.filter(provider=provider).update(failures_in_a_row=0, resumed_at=clock.now())
    Throttle.objects.filter(provider=provider, cause=Answer.ACCOUNT_REFUSED).update(until=clock.now())
    unknowns = Attempt.objects.filter(
        provider=provider, state=State.SUBMISSION_UNKNOWN, notice__status__in=UNSETTLED
    )
    notice_ids = sorted(set(unknowns.values_list("notice_id", flat=True)))
    for ids in chunked(notice_ids, _BATCH):
        locked = LockedNotices(ids)
        for notice in locked.notices.values():
            for attempt in notice.attempts:
                if attempt.provider == provider and attempt.state == State.SUBMISSION_UNKNOWN:
                    attempt.due_at = locked.now
                    transitions.record_decision(
                        notice, attempt.id, DecisionKind.RECHECKED, "provider_resumed", locked.now
                    )
        locked.write()
    return len(notice_ids)


def current() -> list[SendingPause]:
    """The providers and templates that are paused now, oldest first."""
    rows = in_force().filter(provider__in=["", *provider_registry.providers()])
    return list(rows.select_related("template").order_by("since"))


class PausedByAnother(Refused):
    pass


def pauses_of(subject: str | Template) -> QuerySet[SendingPause]:
    column = "template" if isinstance(subject, Template) else "provider"
    return in_force().filter(**{column: subject}).select_related("template").order_by("id")


@transaction.atomic
def pause_once(subject: str | Template, *, reason: str, by: Actor) -> bool:
    """Pause, for the API, where a repeat is no error. Return whether this call began the pause."""
    lock(subject)
    if why_not_pause(subject):
        return False
    pause(subject, reason=reason, by=by)
    return True


@transaction.atomic
def resume_own(subject: str | Template, *, reason: str, by: Actor, pace: int | None = None) -> bool:
    """Resume, for the API, unless someone else paused it. Return whether there was a pause to end."""
    lock(subject)
    pauses = list(pauses_of(subject))
    for each in pauses:
        # An automatic pause begins again by itself if the trouble goes on.
        if not each.automatic and not AuditEvent.objects.filter(id=each.id, actor_id=by.id).exists():
            raise PausedByAnother(
                f"{each.by} paused it, so it stays paused. A person can resume it in the console."
            )
    if pauses:
        resume(subject, reason=reason, by=by, pace=pace)
    return bool(pauses)
