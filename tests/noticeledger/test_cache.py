import base64
import pickle

from django.core.cache import cache

from notifications.core import sql


def test_an_entry_lasts_until_it_expires_and_is_added_once(db):
    assert [cache.add("key", [number], 60) for number in (1.5, 2)] == [True, False]
    assert cache.get("key") == [1.5]
    cache.set("key", {"sent": 3}, -1)
    assert cache.get("key", "gone") == "gone"
    assert cache.add("key", True, None)
    assert [cache.delete("key") for _ in range(2)] == [True, False]


def test_a_pickle_in_the_database_is_not_loaded(db):
    cache.set("key", 1)
    sql.execute("UPDATE cache SET value = %s", [base64.b64encode(pickle.dumps("loaded")).decode()])
    assert cache.get("key") is None
