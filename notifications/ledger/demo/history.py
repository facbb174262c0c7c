"""Settled notices with a past. The ledger's own rules play each one out against a script; nothing is sent."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.core import clock
from notifications.core.enums import Answer, Proof, Reason, Source, State
from notifications.core.errors import Refused
from notifications.ledger.demo.requests import DEMO, MIX, make_up, pick_template
from notifications.ledger.intake import preparing, requests, services
from notifications.ledger.locked_notices import Book
from notifications.ledger.recording.observe import apply_findings
from notifications.ledger.rules.evidence import Finding
from notifications.ledger.rules.records import Attempt
from notifications.ledger.sending.dispatch import mark_sending
from notifications.ledger.stats import tallies
from notifications.providers.base import Report

SPAN = timedelta(days=30)
# Long enough for quiet hours to pass, so that the newest notice has settled too.
_SETTLING_TIME = timedelta(hours=12)
_LARGEST_GROUP = 1000
_PROVIDERS = {"email": "mail", "sms": "text"}
_FATES = {"": 90, "took-and-dropped": 4, "throttled": 3, "hard-bounce": 3}


def write_history(count: int) -> Iterator[int]:
    """Write `count` notices, and yield how many are done as the work goes on."""
    size = min(max(count // 200, 1), _LARGEST_GROUP)
    now = clock.now()
    for done in range(0, count, size):
        age = SPAN - (SPAN - _SETTLING_TIME) * ((done + random.random() * size) / (count + size))
        _write_group(min(size, count - done), now - age)
        tallies.fold()
        yield min(done + size, count)


@transaction.atomic
def _write_group(size: int, moment: datetime) -> None:
    revisions, instance = catalogue.released(MIX), Instance.current()
    book = Book()
    book.now = moment
    fates: dict[UUID, str] = {}
    for fate in random.choices(list(_FATES), list(_FATES.values()), k=size):
        # A legal notice that bounced would wait for a person, and these are all settled.
        template = "security-alert" if fate == "hard-bounce" else pick_template()
        revision = revisions.get(template)
        if revision is None:
            raise Refused(f"The example template {template} is no longer released.")
        raw = make_up(template, moment, tag=fate)
        prepared = preparing.prepare(
            requests.parse(raw), requests.identify(raw), revision, instance=instance, by=DEMO, now=moment
        )
        prepared.notice.made_up = True
        services.enter(book, prepared)
        fates[prepared.notice.id] = fate
    book.encrypted.store()
    book.settle()
    while waiting := [(n.attempts[-1].due_at, n) for n in book.notices.values() if n.attempts[-1].due_at]:
        book.now = asked_at = min(due_at for due_at, _ in waiting if due_at)
        findings = []
        for notice in (notice for due_at, notice in waiting if due_at == asked_at):
            attempt = notice.attempts[-1]
            if attempt.state == State.QUEUED:
                mark_sending(notice, attempt, _PROVIDERS[attempt.channel], Proof.DELIVERY, 40, asked_at)
            findings.append(_answer(attempt, fates[notice.id], asked_at))
        book.now += timedelta(milliseconds=200)
        apply_findings(book, findings)
    book.write(announce=False)


def _answer(attempt: Attempt, fate: str, asked_at: datetime) -> Finding:
    external_id = f"made-up-{attempt.id.hex}"
    if attempt.state == State.SENDING:
        source, report = Source.SEND_REPLY, Report(state=State.ACCEPTED, external_id=external_id)
        if fate == "took-and-dropped":
            report = Report(Answer.DROPPED, State.SUBMISSION_UNKNOWN)
        elif fate == "throttled" and attempt.number == 1:
            report = Report(Answer.THROTTLED, State.TRANSIENT_FAILURE, Reason.TEMPORARY)
    elif attempt.state == State.SUBMISSION_UNKNOWN:
        source, report = Source.SEARCH, Report(state=State.ACCEPTED, external_id=external_id)
    elif fate == "hard-bounce":
        source, report = Source.POLL, Report(state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    else:
        source, report = Source.POLL, Report(state=State.DELIVERED, external_id=external_id)
    return Finding(
        attempt.notice_id, attempt.id, source, [report], None if source == Source.SEND_REPLY else asked_at
    )
