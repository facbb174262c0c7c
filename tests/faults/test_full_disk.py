"""What a full disk once broke. `make chaos` fills a real one."""

import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from django.db import OperationalError

from notifications.core import sql
from notifications.ledger.sending.sender import Sender
from tests.waiting import eventually


@contextmanager
def no_room_for_observations():
    sql.execute(
        """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_room BEFORE INSERT ON ledger_observation EXECUTE FUNCTION no_room()"""
    )
    try:
        yield
    finally:
        sql.execute("DROP FUNCTION no_room CASCADE")


def fails(job):
    try:
        job.turn(take_work=True)
    except OperationalError:
        return True
    return False


def test_a_reply_waits_for_room_and_no_more_is_sent_meanwhile(world):
    first = world.post()
    with closing(Sender()) as job:
        with no_room_for_observations():
            eventually(lambda: fails(job))
            second = world.post()
            assert fails(job)
            assert (world.states(first), world.states(second)) == (["sending"], ["queued"])
        eventually(lambda: not fails(job) and world.states(second) == ["accepted"])
    assert world.states(first) == ["accepted"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a file that is always full")
def test_a_log_that_cannot_be_written_stops_nothing():
    script = (
        "import structlog; from notifications.core import logs; logs.configure('INFO');"
        "structlog.get_logger().error('trouble'); print('went on')"
    )
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, stderr=full
        )
    assert done.stdout == b"went on\n"
