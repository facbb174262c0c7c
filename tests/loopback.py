"""Servers that a test runs on this machine."""

import threading
from contextlib import contextmanager


@contextmanager
def in_a_thread(server):
    """Serve until the block ends, then close the socket."""
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
