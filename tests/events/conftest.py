from ipaddress import ip_network

import pytest

from tests.events.helpers import serving


@pytest.fixture(autouse=True)
def loopback_allowed(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]


@pytest.fixture
def receiver():
    with serving() as server:
        yield server
