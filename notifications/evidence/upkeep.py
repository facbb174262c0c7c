"""Sealing and purging to the end, when a command asks for it."""

from notifications.core.batches import collecting_item_errors
from notifications.core.errors import Refused
from notifications.evidence import retention
from notifications.evidence.seals import copies
from notifications.evidence.seals.chain import seal_waiting
from notifications.mailings import retention as mailing_privacy


def seal_now() -> int:
    """Seal what is waiting, and post the seals. Returns the number of rows."""
    rows = seal_waiting()
    copies.post_to_webhook()
    return rows


def purge_now() -> None:
    with collecting_item_errors() as errors:
        mailing_privacy.purge()
        retention.purge()
    if errors:
        raise Refused(
            "Some of what is due could not be purged, and the rest was. The log says where it failed."
        )
