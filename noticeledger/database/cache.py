"""Django's database cache holds pickles, by which anyone who can write to the database could run code with the keys."""

from typing import Any

import orjson
from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.db import BaseDatabaseCache

from notifications.core import sql

_READ = "SELECT value FROM cache WHERE cache_key = %s AND expires > clock_timestamp()"
_EXPIRY = "coalesce(clock_timestamp() + make_interval(secs => %s::float), 'infinity')"
_WRITE = f"""
    INSERT INTO cache (cache_key, value, expires) VALUES (%s, %s, {_EXPIRY})
    ON CONFLICT (cache_key) DO UPDATE SET value = excluded.value, expires = excluded.expires
    WHERE %s OR cache.expires <= clock_timestamp() RETURNING true
"""
_PRUNE = """
    DELETE FROM cache WHERE cache_key IN (
        SELECT cache_key FROM cache WHERE expires < now() LIMIT 100 FOR UPDATE SKIP LOCKED
    )
"""


class JsonCache(BaseDatabaseCache):
    """It holds the sign-in limits, so an entry goes only when it has expired, however many others come."""

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        rows = sql.fetch(_READ, [self.make_and_validate_key(key, version)])
        try:
            return orjson.loads(rows[0][0]) if rows else default
        except orjson.JSONDecodeError:
            return default

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        self._write(self.make_and_validate_key(key, version), value, timeout, replace=True)

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        return self._write(self.make_and_validate_key(key, version), value, timeout, replace=False)

    def delete(self, key: str, version: int | None = None) -> bool:
        key = self.make_and_validate_key(key, version)
        return bool(sql.fetch("DELETE FROM cache WHERE cache_key = %s RETURNING true", [key]))

    def clear(self) -> None:
        sql.execute("DELETE FROM cache")

    def _write(self, key: str, value: Any, timeout: Any, *, replace: bool) -> bool:
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        sql.execute(_PRUNE)
        return bool(sql.fetch(_WRITE, [key, orjson.dumps(value).decode(), seconds, replace]))
