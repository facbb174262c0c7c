"""SQL conditions on what a row's person has been sent. Each function takes the SQL name of the row.

A file's page, its confirmation and the queueing of its rows all decide by these, for more notices than can be loaded.
"""

from collections.abc import Iterable

from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from notifications.core.enums import Channel, State
from notifications.ledger.rules import duties, states
from notifications.ledger.rules.enums import StopReason
from notifications.ledger.rules.records import OPEN_ENDED
from notifications.mailings.models import MailingRow
from notifications.mailings.uploads.choices import SendAgain

# The name of the row in the ORM's queries.
ROW = MailingRow._meta.db_table


def holds(condition: str, *parameters: object) -> Q:
    return Q(RawSQL(condition, parameters, BooleanField()))


def _listed(values: Iterable[object]) -> str:
    return ", ".join(f"'{value}'" for value in values)


_IN_CONFLICT = " OR ".join(
    f"channel = '{each}' AND seen IN ({_listed(states.conflicts_on(each))})" for each in Channel
)
# The same as `Attempt.may_have_arrived`.
_MAY_HAVE_ARRIVED = f"""(
    attempt.state IN ({_listed(OPEN_ENDED)}) OR attempt.reason = '{StopReason.LOST}'
    OR (attempt.state = '{State.QUEUED}' AND attempt.due_at IS NULL) OR {_IN_CONFLICT}
)"""
# The notices of the duty that the row `other` began.
_DUTY = """(
    SELECT * FROM ledger_notice WHERE id = other.notice_id
    UNION ALL SELECT * FROM ledger_notice WHERE duty_id = other.notice_id AND id <> other.notice_id
) notice"""


def has_row(row: str, condition: str) -> str:
    """Whether the person has a row, named `other`, for which the condition holds."""
    # OFFSET keeps the look-up on the index of people. A hashed subplan would read every mailing's rows.
    return f"""EXISTS (
        SELECT FROM mailings_row other WHERE other.person_key = {row}.person_key AND {condition} OFFSET 0
    )"""


def _reached(attempt_condition: str = "true") -> str:
    """Whether the row `other` may have told its person. Retention and a caller's replacement leave that open."""
    return f"""other.notice_id IS NOT NULL AND coalesce((
        SELECT bool_or(notice.stopped = '{StopReason.SUPERSEDED}' OR EXISTS (
            SELECT FROM ledger_attempt attempt
            WHERE notice_id = notice.id AND {_MAY_HAVE_ARRIVED} AND {attempt_condition} OFFSET 0
        ) OR EXISTS (
            SELECT FROM ledger_case WHERE notice_id = notice.id AND resolution IN ({_listed(duties.ATTESTATIONS)})
            OFFSET 0
        )) FROM {_DUTY}
    ), true)"""


def is_told(row: str) -> str:
    """Whether anything may have reached the person, or someone has told them in another way."""
    settled = "SELECT FROM mailings_letter WHERE row_id = other.id AND means <> 'not_needed'"
    return has_row(row, f"({_reached()} OR EXISTS ({settled}))")


def is_waiting(row: str) -> str:
    """Whether a confirmed row of the person waits, or its notice does."""
    queued = f"""
        SELECT FROM {_DUTY} JOIN ledger_attempt attempt ON attempt.notice_id = notice.id
        WHERE attempt.state = '{State.QUEUED}' OFFSET 0
    """
    confirmed = "SELECT FROM mailings_confirmation WHERE upload_id = other.upload_id"
    return has_row(row, f"(other.due_at IS NOT NULL AND EXISTS ({confirmed}) OR EXISTS ({queued}))")


def was_sent(row: str) -> str:
    """Whether the row, or one that it repeats unchanged, has a notice."""
    return f"""EXISTS (
        SELECT FROM mailings_row other WHERE other.key = {row}.key AND other.notice_id IS NOT NULL OFFSET 0
    )"""


def is_owed(row: str, send_again: str) -> str:
    """Whether the row is to become a notice. `send_again` is a `SendAgain`."""
    if send_again == SendAgain.CHANGED:
        told = has_row(row, f"other.fingerprint = {row}.fingerprint AND {_reached()}")
    elif send_again == SendAgain.NEW_ADDRESS:
        at_this_address = f"""CASE channel WHEN '{Channel.EMAIL}' THEN notice.email_key = {row}.email_key
            ELSE notice.sms_key = {row}.sms_key END"""
        told = has_row(row, _reached(at_this_address))
    else:
        told = is_told(row)
    return f"(NOT {was_sent(row)} AND NOT {told})"
