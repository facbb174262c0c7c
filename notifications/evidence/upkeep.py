"""Sealing and purging, whether a schedule or a command asks for it."""

from math import inf

from notifications.evidence.mailings import privacy as mailing_privacy
from notifications.evidence.privacy import retention
from notifications.evidence.seals import copies
from notifications.evidence.seals.sealing import seal_waiting


def seal(seconds: float = inf) -> int:
    """Seal what is waiting, and post the seals. Returns the number of rows."""
    rows = seal_waiting(seconds)
    copies.to_webhook()
    return rows


def purge(seconds: float = inf) -> None:
    """Mailings' files and notices each get this long."""
    mailing_privacy.purge(seconds)
    retention.purge(seconds)
