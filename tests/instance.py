"""A whole instance in processes of its own, driven through its command and its API."""

import atexit
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import psycopg

from noticeledger.database.private import NAME, PrivatePostgres
from tests.waiting import eventually

MANAGE = Path(__file__).parents[1] / "manage.py"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Instance:
    def __init__(self, folder):
        self.folder = Path(folder, "data")
        self.log = Path(folder, "output.log")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            k: v for k, v in os.environ.items() if k not in ("NOTICELEDGER_DATA", "DJANGO_SETTINGS_MODULE")
        }
        self.postgres = PrivatePostgres(self.folder)
        self.processes = []

    def _line(self, arguments):
        return [sys.executable, MANAGE, *map(str, arguments), "--data", self.folder]

    def run(self, *arguments):
        return subprocess.run(
            self._line(arguments), env=self.environment, capture_output=True, text=True, timeout=120
        )

    def seed(self, notices=0):
        """As `seed` on an empty folder. Migrating takes long, so that is done once and the folder is copied."""
        # Some of it belongs to PostgreSQL's own user.
        subprocess.run(["cp", "-a", _seeded_folder(), self.folder], check=True)
        if notices:
            assert self.run("seed", "--notices", notices).returncode == 0

    def start(self, *arguments):
        with self.log.open("a") as log:
            self.processes.append(
                subprocess.Popen(self._line(arguments), env=self.environment, stdout=log, stderr=log)
            )
        return self.processes[-1]

    def serve(self, command="serve"):
        process = self.start(command, "--port", self.port, "--web-processes", 1)
        eventually(lambda: process.poll() is not None or self.is_up(), 90)
        assert process.poll() is None, self.log.read_text()
        return process

    def is_up(self):
        try:
            return httpx.get(f"{self.url}/healthz", trust_env=False).status_code == 200
        except httpx.TransportError:
            return False

    @property
    def credentials(self):
        return json.loads((self.folder / "demo.json").read_text())

    def api(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.credentials['api_key']}"}
        method = "GET" if body is None else "POST"
        response = httpx.request(
            method, f"{self.url}/api/v1/{path}", json=body, headers=headers, trust_env=False, timeout=30
        )
        return response.raise_for_status().json()

    def sql(self, query, parameters=None):
        with psycopg.connect(
            host=str(self.postgres.socket_folder), port=5432, user=NAME, dbname=NAME
        ) as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description else None

    def stop(self):
        for process in self.processes:
            process.send_signal(signal.SIGTERM)
        for process in self.processes:
            process.wait(60)
        if (self.folder / "postgres" / "postmaster.pid").exists():
            with self.postgres.in_use():
                pass


@contextmanager
def new_instance():
    with tempfile.TemporaryDirectory(prefix="noticeledger-test-") as folder:
        instance = Instance(folder)
        try:
            yield instance
        finally:
            instance.stop()


@cache
def _seeded_folder():
    atexit.register(
        shutil.rmtree, folder := tempfile.mkdtemp(prefix="noticeledger-test-"), ignore_errors=True
    )
    instance = Instance(folder)
    assert instance.run("seed", "--notices", 0).returncode == 0
    return instance.folder


def descendants(pid):
    """The ids of every process below this one."""
    table = subprocess.run(
        ["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True
    ).stdout
    pairs = [tuple(map(int, line.split())) for line in table.splitlines()]
    found = [pid]
    for parent in found:
        found += [child for child, its_parent in pairs if its_parent == parent]
    return found[1:]
