from functools import partial

import pytest

from tests.providers.support import PUBLIC_URL
from tests.reconcile.inbox.support import Line


@pytest.fixture
def line(world):
    return partial(Line, world)


@pytest.fixture
def public(settings):
    settings.PUBLIC_URL = PUBLIC_URL
