"""What may stand between an instance and its database: a proxy that can hang, and PgBouncer."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

from noticeledger.database.private import NAME
from tests.instance import free_port
from tests.loopback import in_a_thread
from tests.waiting import eventually, listens


def url_at(port):
    return f"postgresql://{NAME}@127.0.0.1:{port}/{NAME}?sslmode=disable&gssencmode=disable"


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target = target
        self.port = self.server_address[1]
        self.era = 0
        self.hangs_new_connections = False
        self.ended = threading.Event()

    def hang(self):
        """The connections that are open relay nothing more, not even that one end has closed."""
        self.era += 1


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay, era = self.server, None if self.server.hangs_new_connections else self.server.era
        is_a_port = isinstance(relay.target, int)
        with socket.socket(socket.AF_INET if is_a_port else socket.AF_UNIX) as database, suppress(OSError):
            database.connect(("127.0.0.1", relay.target) if is_a_port else f"{relay.target}/.s.PGSQL.5432")
            other_end = {self.request: database, database: self.request}
            while (ready := select.select(list(other_end), [], [])[0]) and relay.era == era:
                if not (data := ready[0].recv(1 << 16)):
                    return
                other_end[ready[0]].sendall(data)
            relay.ended.wait()


@contextmanager
def relaying(target):
    """To a port on loopback, or to the folder of PostgreSQL's socket."""
    with in_a_thread(Relay(target)) as relay:
        try:
            yield relay
        finally:
            relay.ended.set()


@contextmanager
def pgbouncer(folder, socket_folder, **settings):
    """Yields its port. Every setting that is not given has PgBouncer's default."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "PgBouncer is missing. Run: scripts/provide pgbouncer"
    with relaying(socket_folder) as relay:
        port = free_port()
        settings |= {
            "listen_addr": "127.0.0.1",
            "listen_port": port,
            "unix_socket_dir": "",
            "auth_type": "any",
        }
        lines = ["[databases]", f"{NAME} = host=127.0.0.1 port={relay.port} user={NAME}", "[pgbouncer]"]
        file = folder / "pgbouncer.ini"
        file.write_text("\n".join([*lines, *(f"{name} = {value}" for name, value in settings.items()), ""]))
        # It refuses to run as root.
        account = ["--user=nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([program, "--quiet", *account, file]) as process:
            try:
                eventually(lambda: listens(port))
                yield port
            finally:
                process.kill()
