"""Made-up notices for a test instance: a month of history, and a steady trickle that only the sandbox gets."""

import random
import secrets
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.enums import Answer, EvidenceLevel, Reason, Source, State
from notifications.core.errors import Refused
from notifications.jobs.steps import surviving_outages
from notifications.ledger.findings import apply_findings
from notifications.ledger.intake import preparation, requests, services
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.rules.records import Attempt
from notifications.ledger.sending.dispatch import mark_sending
from notifications.ledger.stats import tallies
from notifications.providers.base import Report

DEMO = Actor("system", "demo", "The demo")
MIX = {"payout-hold": 4, "security-alert": 3, "appointment-reminder": 2, "login-code": 1}


def pick_template() -> str:
    return random.choices(list(MIX), list(MIX.values()))[0]


def make_up(template: str, now: datetime, *, tag: str = "") -> dict[str, Any]:
    """`tag` goes into the email address, where the sandbox reads it as a fault to act out."""
    number = random.randrange(100_000, 1_000_000)
    name, day = f"Customer {number}", now + timedelta(days=random.randint(2, 14))
    email = {
        "email": f"{random.choice(('customer', 'member', 'seller'))}-{number}{tag and '+' + tag}@example.com"
    }
    phone = {"phone": f"+1{random.choice((212, 312, 415, 617))}55501{number % 50:02}"}
    to, data = {
        "payout-hold": (
            email,
            {"name": name, "amount": number / 100, "currency": "EUR", "release_date": day.date().isoformat()},
        ),
        "security-alert": (email, {"name": name}),
        "appointment-reminder": (email | phone, {"name": name, "starts_at": f"{day.date()}T15:30:00Z"}),
        "login-code": (phone, {"code": str(number)}),
    }[template]
    return {
        "idempotency_key": f"demo-{secrets.token_hex(12)}",
        "template": template,
        "to": to,
        "data": data,
        "recipient_id": f"customer-{number}",
    }


SPAN = timedelta(days=30)
# Long enough for quiet hours to pass, so that the newest notice has settled too.
_SETTLING_TIME = timedelta(hours=12)
_LARGEST_GROUP = 1000
_PROVIDERS = {"email": "mail", "sms": "text"}
_FATES = {"": 90, "took-and-dropped": 4, "throttled": 3, "hard-bounce": 3}


def write_history(count: int) -> Iterator[int]:
    """Write `count` settled notices, and yield the progress. The policy runs on scripted replies; nothing is sent."""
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
    locked = LockedNotices()
    locked.now = moment
    fates: dict[UUID, str] = {}
    for fate in random.choices(list(_FATES), list(_FATES.values()), k=size):
        # A legal notice that bounced would wait for a person, and these are all settled.
        template = "security-alert" if fate == "hard-bounce" else pick_template()
        revision = revisions.get(template)
        if revision is None:
            raise Refused(f"The example template {template} is no longer released.")
        raw = make_up(template, moment, tag=fate)
        prepared = preparation.prepare(
            requests.parse(raw), requests.identify(raw), revision, instance=instance, by=DEMO, now=moment
        )
        prepared.notice.made_up = True
        services.add_notice(locked, prepared)
        fates[prepared.notice.id] = fate
    locked.encrypted.store()
    locked.apply_policy()
    while waiting := [(n.attempts[-1].due_at, n) for n in locked.notices.values() if n.attempts[-1].due_at]:
        locked.now = asked_at = min(due_at for due_at, _ in waiting if due_at)
        findings = []
        for notice in (notice for due_at, notice in waiting if due_at == asked_at):
            attempt = notice.attempts[-1]
            if attempt.state == State.QUEUED:
                mark_sending(
                    notice, attempt, _PROVIDERS[attempt.channel], EvidenceLevel.DELIVERY, 40, asked_at
                )
            findings.append(_answer(attempt, fates[notice.id], asked_at))
        locked.now += timedelta(milliseconds=200)
        apply_findings(locked, findings)
    locked.write(announce=False)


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


_PAUSE_SECONDS = 6
# Under the example's short ladder, these two faults end in review within half a minute.
_FIRST = ("dropped-first", "no-receipt", "dropped-first", "took-and-dropped", "hard-bounce")
_LATER = {
    "": 40,
    "took-and-dropped": 3,
    "late-index": 2,
    "throttled": 2,
    "hard-bounce": 2,
    "dropped-first": 1,
}


def _post(template: str, fault: str) -> None:
    with surviving_outages():
        services.accept([make_up(template, clock.now(), tag=fault)], by=DEMO, made_up=True)


def run_trickle() -> None:
    """Post a notice every few seconds, for ever."""
    for fault in _FIRST:
        _post("security-alert", fault)
    _post("payout-hold", "hard-bounce")
    while True:
        time.sleep(_PAUSE_SECONDS)
        [fault] = random.choices(list(_LATER), list(_LATER.values()))
        _post("security-alert" if fault else pick_template(), fault)
