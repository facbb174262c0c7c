"""Tests commit for real, to a private PostgreSQL, and call the real adapters against the sandbox."""

from contextlib import ExitStack

import hypothesis
import pytest
from django.conf import settings as django_settings

from noticeledger.database.private import PrivatePostgres
from noticeledger.database.startup import prepare_database
from notifications.core import garbage_collection
from notifications.sandbox.server import running
from tests.receiver import receiving
from tests.world import World, assert_no_step_raised, empty_instance

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    garbage_collection.tune()


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    with PrivatePostgres(django_settings.DATA_FOLDER).in_use():
        with django_db_blocker.unblock():
            prepare_database()
        yield


@pytest.fixture
def db(django_db_setup, django_db_blocker):
    """An empty database. Nothing wraps the test in a transaction, so locks and commits are the real ones."""
    with django_db_blocker.unblock():
        yield
        empty_instance()


@pytest.fixture
def transactional_db(db):
    """What pytest-django's `live_server` asks for."""


@pytest.fixture(scope="session")
def shared_sandbox():
    with running() as sandbox:
        yield sandbox


@pytest.fixture
def box(shared_sandbox):
    """The sandbox, empty and with no faults set."""
    shared_sandbox.reset()
    return shared_sandbox


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


@pytest.fixture
def world(db, box):
    """A seeded test instance whose providers are the sandbox."""
    with ExitStack() as stack:
        world = World(box, stack)
        yield world
        if not world.steps_may_fail:
            assert_no_step_raised()
