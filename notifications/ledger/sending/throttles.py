"""Delays calls to a provider that has asked us to wait, or that refuses the account's lookups."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from django.db import transaction

from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.enums import Answer
from notifications.ledger.models import Throttle
from notifications.ledger.routing import pauses
from notifications.providers.base import Report

CallKind = Literal["send", "lookup"]

PROBE_EVERY = timedelta(seconds=30)
_SHORTEST_WAIT = timedelta(seconds=1)
_LONGEST_WAIT = timedelta(hours=1)


def allowance(provider: str, call: CallKind, wanted: int) -> int:
    """How many calls may start now: none while throttled, and one as a probe while the account is refused."""
    rows = sql.fetch(
        "SELECT cause, until FROM ledger_pause WHERE provider = %s AND call = %s", [provider, call]
    )
    if not rows:
        return wanted
    cause, until = rows[0]
    if until > clock.now():
        return 0
    return min(wanted, 1) if cause == Answer.ACCOUNT_REFUSED else wanted


def note_answers(provider: str, call: CallKind, reports: Sequence[Report]) -> None:
    """Throttle or pause the provider, or lift that, as its answers call for."""
    answers = {report.answer for report in reports}
    if call == "send":
        pauses.note_replies(provider, reports)
    if call == "lookup" and Answer.ACCOUNT_REFUSED in answers:
        _throttle(provider, call, Answer.ACCOUNT_REFUSED, PROBE_EVERY)
    elif Answer.THROTTLED in answers:
        # A throttled send waits out its own Retry-After; stopping every send that long would delay urgent ones.
        asked = timedelta(
            seconds=max(report.retry_after or 0 for report in reports) if call == "lookup" else 0
        )
        _throttle(provider, call, Answer.THROTTLED, min(max(asked, _SHORTEST_WAIT), _LONGEST_WAIT))
    elif call == "lookup" and answers & {Answer.GIVEN, Answer.EMPTY}:
        _lift(provider, call)


@transaction.atomic
def _throttle(provider: str, call: CallKind, cause: Answer, wait: timedelta) -> None:
    until = clock.now() + wait
    throttle, created = Throttle.objects.select_for_update().get_or_create(
        provider=provider, call=call, defaults={"cause": cause, "until": until}
    )
    if cause == Answer.ACCOUNT_REFUSED and (created or throttle.cause != cause):
        throttle.cause = cause
        audit.record(
            audit.SYSTEM,
            [audit.Entry("provider.lookups_paused", "provider", provider, {"cause": cause})],
        )
    throttle.until = max(throttle.until, until)
    throttle.save()


def _lift(provider: str, call: CallKind) -> None:
    if not sql.fetch("SELECT 1 FROM ledger_pause WHERE provider = %s AND call = %s", [provider, call]):
        return
    with transaction.atomic():
        ended = sql.fetch(
            "DELETE FROM ledger_pause WHERE provider = %s AND call = %s AND until <= %s RETURNING cause",
            [provider, call, clock.now()],
        )
        if ended == [(Answer.ACCOUNT_REFUSED,)]:
            audit.record(audit.SYSTEM, [audit.Entry("provider.lookups_resumed", "provider", provider)])
