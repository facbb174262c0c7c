from ipaddress import ip_network

import pytest


@pytest.fixture(autouse=True)
def loopback_allowed(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
