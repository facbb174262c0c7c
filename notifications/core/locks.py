"""Every advisory lock in PostgreSQL, so that no two jobs wait for each other by sharing a number."""

from enum import Enum, unique

from notifications.core import sql


@unique
class Lock(Enum):
    # A number never changes its meaning, since two versions may run side by side.
    STARTUP = 7_400
    RELEASES = 7_401
    SHARED_WORDING = 7_402
    SEALING = 7_410
    REMOVALS = 7_411
    KEY_ROTATION = 7_412
    PEOPLES_NAMES = 7_420
    ALERT_REVIEW = 7_450
    ENDPOINT_NAMES = 7_470

    def acquire(self) -> None:
        """Wait for it, and keep it until the transaction ends."""
        sql.execute("SELECT pg_advisory_xact_lock(%s)", [self.value])
