"""A dump of the feed, restored into a second cluster whose transaction ids are its own."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import connection

from noticeledger.database.private import NAME, PrivatePostgres
from noticeledger.database.programs import find_programs
from notifications.webhooks import feed
from tests.webhooks.helpers import happen


def run(program, *arguments, given=None):
    place = connection.settings_dict
    line = [
        find_programs() / program,
        "-h",
        place["HOST"],
        "-p",
        str(place["PORT"]),
        "-U",
        NAME,
        *arguments,
        NAME,
    ]
    return subprocess.run(line, input=given, capture_output=True, check=True).stdout


@contextmanager
def another_cluster():
    with (
        tempfile.TemporaryDirectory(prefix="noticeledger-test-") as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        other = PrivatePostgres(Path(folder))
        with other.in_use():
            connection.close()
            patch.setitem(connection.settings_dict, "HOST", str(other.socket_folder))
            try:
                yield
            finally:
                connection.close()


def test_cursors_outlive_a_restore_and_one_from_the_lost_time_is_told_so(db):
    happen(2)
    at_backup = feed.follow(None, 10).position
    unnumbered = happen()
    dump = run("pg_dump", "--table=events_*")
    happen(3)
    lost = feed.follow(at_backup, 10)
    with another_cluster():
        run("psql", "--set=ON_ERROR_STOP=1", given=dump)
        # More than were lost, so that a plain count would have passed the cursor.
        new = happen(50)
        after = feed.follow(at_backup, 100).events
        assert [event.line[1] for event in after] == unnumbered + new
        assert after[0].sequence > lost.position
        assert {event.id for event in after} & {event.id for event in lost.events} == {lost.events[0].id}
        with pytest.raises(feed.BadCursor, match="restored") as refused:
            feed.follow(lost.position, 10)
        assert refused.value.resume == at_backup
