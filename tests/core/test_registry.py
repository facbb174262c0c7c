import pytest
from django.core.exceptions import ImproperlyConfigured

from notifications.core.registry import Registry


def test_it_cannot_be_listed_until_every_required_item_is_there():
    registry = Registry("no_such_module", required=("first", "second"))
    registry.register("first", 1)
    with pytest.raises(ImproperlyConfigured, match="second"):
        list(registry.values())
    registry.register("second", 2)
    assert dict(registry) == {"first": 1, "second": 2}


def test_one_item_cannot_replace_another():
    registry = Registry("no_such_module", required=())
    registry.register("first", 1)
    with pytest.raises(ImproperlyConfigured, match="twice"):
        registry.register("first", 2)
