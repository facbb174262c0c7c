import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from django.db import Error, connection

log = structlog.get_logger()


@contextmanager
def surviving_outages() -> Iterator[None]:
    """A lost database connection is opened again on the next turn; results wait in memory meanwhile."""
    try:
        yield
    except Error:
        log.exception("database_unavailable")
        connection.close()
        time.sleep(0.5)
