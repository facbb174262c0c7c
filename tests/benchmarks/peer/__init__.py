"""django-post-office with Anymail's Postmark backend, on an instance's PostgreSQL. Needs the `bench` extra."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psycopg

from noticeledger.database.private import NAME

DATABASE = "peer"


@dataclass(frozen=True)
class Tuning:
    processes: int = 2
    threads: int = 100
    batch: int = 3000
    retries: int = 0

    def __str__(self):
        return f"{self.processes} processes of {self.threads} threads, batches of {self.batch:,}"


class Peer:
    def __init__(self, instance, provider_url):
        self._socket_folder = str(instance.postgres.socket_folder)
        self._provider_url = provider_url
        with self._connect(NAME) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
            connection.execute(f"CREATE DATABASE {DATABASE}")

    def _connect(self, database):
        return psycopg.connect(
            host=self._socket_folder, port=5432, user=NAME, dbname=database, autocommit=True
        )

    def run(self, mails, wording, tuning=Tuning()):
        """Queue `mails`, each {"to", "data"}, on an empty table and send until none is left.

        `wording` has Django templates under "subject", "text" and "html". Returns the seconds that it took
        to "queue" and to "send", without start-up.
        """
        job = {
            **vars(tuning),
            "database": {"NAME": DATABASE, "USER": NAME, "HOST": self._socket_folder},
            "provider_url": self._provider_url,
            "wording": wording,
            "mails": mails,
        }
        done = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("program.py")],
            input=json.dumps(job),
            # requests reads the whole environment for each call, so a small one is to the peer's advantage.
            env={"PATH": os.environ["PATH"]},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        return json.loads(done.stdout)

    def statuses(self):
        """What the peer believes of each address: "sent", "failed", "queued" or "requeued"."""
        names = ("sent", "failed", "queued", "requeued")
        with self._connect(DATABASE) as connection:
            rows = connection.execute('SELECT "to", status FROM post_office_email').fetchall()
        return {address: names[status] for address, status in rows}
