import io

import pytest
from django.conf import settings as django_settings
from django.core.management import CommandError, call_command
from django.db import transaction

from notifications.core import sql
from notifications.core.encryption import keyring
from notifications.core.encryption.keys import KEY_FILE, ROTATABLE
from notifications.evidence.seals.chain import seal_waiting


@pytest.fixture
def sealed(world):
    """A delivered notice, a bounced one and a legal one in review, all sealed."""
    world.delivered, world.bounced = world.post(), world.post("hard-bounce@example.com")
    world.release("terms", category="legal", poll_after=["2s"])
    world.in_review = world.post("hard-bounce+terms@example.com", template="terms")
    world.work(3, seconds=10)
    statuses = [world.status(key) for key in (world.delivered, world.bounced, world.in_review)]
    assert statuses == ["delivered", "failed", "review_required"]
    seal_waiting()
    return world


@pytest.fixture
def tamper():
    """Run SQL as the database's superuser, with every trigger off."""

    @transaction.atomic
    def run(statement, *parameters):
        assert sql.fetch("SHOW is_superuser") == [("on",)]
        sql.execute("SET LOCAL session_replication_role = replica")
        sql.execute(statement, parameters)

    return run


@pytest.fixture
def command(capsys):
    """Run a command, and return its exit status and all that it printed."""

    def run(*arguments):
        capsys.readouterr()
        said = io.StringIO()
        try:
            call_command(*map(str, arguments), stdout=said)
        except CommandError as error:
            return error.returncode, capsys.readouterr().out + said.getvalue() + str(error)
        return 0, capsys.readouterr().out + said.getvalue()

    return run


@pytest.fixture
def assert_intact(command):
    def check():
        status, said = command("audit", "verify")
        assert status == 0, said

    return check


@pytest.fixture
def own_keys(db):
    """Puts the session's keys back after a rotation."""
    path = django_settings.DATA_FOLDER / KEY_FILE
    original = path.read_text()
    yield path
    path.write_text(original)
    for name in ROTATABLE:
        keyring.put_in_force(name, getattr(django_settings.KEYS, name))
        keyring.in_force(name)
