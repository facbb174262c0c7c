"""Pausing and resuming: by a person, or by what a provider's replies show."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from more_itertools import chunked

from notifications.content.models import Template
from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.enums import Answer, State
from notifications.core.errors import Refused
from notifications.ledger.locked_notices import Book
from notifications.ledger.models import Pause
from notifications.ledger.routing.models import Control, Stoppage
from notifications.ledger.rules import health, transitions
from notifications.ledger.rules.enums import Act
from notifications.providers.base import Report
from notifications.providers.mail import ADDS_FOOTER

_BOOK_SIZE = 1000
_COUNT = """
    INSERT INTO ledger_control AS control (provider, failures_in_a_row) VALUES (%(provider)s, %(failures)s)
    ON CONFLICT (provider) DO UPDATE
    SET failures_in_a_row = %(failures)s + CASE WHEN %(anew)s THEN 0 ELSE control.failures_in_a_row END
    RETURNING failures_in_a_row
"""
# All that a healthy provider costs: one statement that writes nothing.
_CLEAR = """
    WITH cleared AS (
        UPDATE ledger_control SET failures_in_a_row = 0 WHERE provider = %(provider)s AND failures_in_a_row > 0
    ) SELECT 1 FROM ledger_stoppage WHERE provider = %(provider)s AND ended_at IS NULL AND probed
"""
_OPEN_UNKNOWNS = """
    SELECT DISTINCT notice.id FROM ledger_attempt attempt JOIN ledger_notice notice ON notice.id = attempt.notice_id
    WHERE attempt.state = 'submission_unknown' AND attempt.provider = %s
        AND notice.status IN ('pending', 'review_required')
    ORDER BY notice.id
"""


def in_force() -> QuerySet[Stoppage]:
    return Stoppage.objects.filter(ended_at=None)


def locked_control(provider: str) -> Control:
    """Changes to how one provider is run take turns on this row."""
    return Control.objects.select_for_update().get_or_create(provider=provider)[0]


def lock(subject: str | Template) -> tuple[dict[str, Any], str, object]:
    """The columns that name a provider or a template, and its kind and id for the audit trail."""
    if isinstance(subject, Template):
        Template.objects.select_for_update(no_key=True).get(pk=subject.pk)
        return {"provider": "", "template": subject}, "template", subject.key
    locked_control(subject)
    return {"provider": subject}, "provider", subject


@transaction.atomic
def pause(subject: str | Template, *, reason: str, by: Actor) -> None:
    """Hold a provider's or a template's notices until a person resumes it. Checks go on."""
    columns, kind, name = lock(subject)
    if earlier := in_force().filter(**columns, cause=Stoppage.Cause.BY_PERSON).first():
        raise Refused(f"{earlier.by} has already paused it.")
    [event_id] = audit.record(by, [audit.Entry(f"{kind}.paused", kind, name, note=reason)])
    Stoppage.objects.create(
        id=event_id, **columns, cause=Stoppage.Cause.BY_PERSON, since=clock.now(), by=by.name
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
        Control.objects.filter(provider=subject).update(pace=pace)
    return _recover(subject)


def note_replies(provider: str, replies: Sequence[Report]) -> None:
    """Pause a provider that refuses the account or keeps failing, and resume one that passed its probe."""
    if codes := {reply.code for reply in replies if reply.answer == Answer.ACCOUNT_REFUSED}:
        cause = Stoppage.Cause.ADDS_FOOTER if ADDS_FOOTER in codes else Stoppage.Cause.ACCOUNT_REFUSED
        _pause_automatically(provider, cause)
        return
    failures, anew = health.run_of_failures(replies)
    terms = {"provider": provider, "failures": failures, "anew": anew}
    if failures and sql.fetch(_COUNT, terms)[0][0] >= health.FAILURES_TO_PAUSE:
        _pause_automatically(provider, Stoppage.Cause.FAILING)
    elif anew and not failures and sql.fetch(_CLEAR, terms):
        _resume_automatically(provider)


@transaction.atomic
def _pause_automatically(provider: str, cause: Stoppage.Cause) -> None:
    locked_control(provider)
    if in_force().filter(provider=provider, probe_at__isnull=False).exists():
        return
    entry = audit.Entry("provider.paused", "provider", provider, {"cause": cause})
    [event_id] = audit.record(audit.SYSTEM, [entry])
    now = clock.now()
    Stoppage.objects.create(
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
        _recover(provider)


def take_probe(provider: str) -> Stoppage | None:
    """The pause whose probe is due, locked so that one worker sends it."""
    due = in_force().filter(provider=provider, probe_at__lte=clock.now())
    return due.select_for_update(skip_locked=True).first()


def note_probe(stoppage: Stoppage) -> None:
    stoppage.probed, stoppage.probe_at = True, health.next_probe(stoppage.since, clock.now())
    stoppage.save(update_fields=["probed", "probe_at"])


def _recover(provider: str) -> int:
    """Start sending at the set pace, and ask again about everything that the trouble left unknown."""
    Control.objects.filter(provider=provider).update(failures_in_a_row=0, resumed_at=clock.now())
    Pause.objects.filter(provider=provider, cause=Answer.ACCOUNT_REFUSED).update(until=clock.now())
    notice_ids = [row[0] for row in sql.fetch(_OPEN_UNKNOWNS, [provider])]
    for ids in chunked(notice_ids, _BOOK_SIZE):
        book = Book(ids)
        for notice in book.notices.values():
            for attempt in notice.attempts:
                if attempt.provider == provider and attempt.state == State.SUBMISSION_UNKNOWN:
                    attempt.due_at = book.now
                    transitions.decide(notice, attempt.id, Act.RECHECKED, "provider_resumed", book.now)
        book.write()
    return len(notice_ids)
