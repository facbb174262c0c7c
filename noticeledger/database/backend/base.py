import select
import time
from typing import Any

from django.db.backends.postgresql import base
from django.utils.asyncio import async_unsafe
from psycopg.pq import TransactionStatus

from noticeledger.database.config import KEEPALIVES
from noticeledger.database.watched import WatchedConnection

_SESSION = {
    # A frozen worker must not hold its locks for ever.
    "idle_in_transaction_session_timeout": "30s",
    "random_page_cost": "1.1",
    # Compiling our short queries, or starting helper processes for them, costs more than running them.
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    **{f"tcp_{name}": str(value) for name, value in KEEPALIVES.items()},
}
# PgBouncer refuses these as start-up options. Any that DATABASE_URL gives that way are left as they are.
_CONFIGURE = """
    SELECT set_config(name, value, false)
    FROM unnest(%s::text[], %s::text[]) wanted(name, value) JOIN pg_settings USING (name)
    WHERE source <> 'client'
"""
_TRUSTED_SECONDS = 0.1


class DatabaseWrapper(base.DatabaseWrapper):
    _trusted_until = 0.0

    @async_unsafe
    def get_new_connection(self, conn_params: dict[str, Any]) -> WatchedConnection:
        connection = WatchedConnection.open(conn_params)
        connection.execute(_CONFIGURE, [list(_SESSION), list(_SESSION.values())])
        return connection

    def is_usable(self) -> bool:
        """Django asks at every request. Under load, the answer of a moment ago spares each a round trip."""
        if time.monotonic() < self._trusted_until and self._is_quiet():
            return True
        is_usable = super().is_usable()
        self._trusted_until = time.monotonic() + _TRUSTED_SECONDS * is_usable
        return is_usable

    def _is_quiet(self) -> bool:
        """A server that has closed the connection leaves something to read."""
        if self.connection is None or self.connection.info.transaction_status != TransactionStatus.IDLE:
            return False
        poller = select.poll()
        poller.register(self.connection, select.POLLIN)
        return not poller.poll(0)
