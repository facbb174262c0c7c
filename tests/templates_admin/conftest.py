import pytest
from django.test import Client

from notifications.accounts.services import create_person


@pytest.fixture
def author(world):
    return world.browser("author")


@pytest.fixture
def approver(world):
    return world.browser("approver")


@pytest.fixture
def colleague(world):
    client = Client()
    client.force_login(create_person(username="c", name="A colleague", password="x" * 20, roles=["author"]))
    return client
