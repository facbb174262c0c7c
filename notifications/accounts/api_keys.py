"""API keys: issuing, revoking and recognising them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from notifications.accounts.models import ApiKey
from notifications.accounts.scopes import KeyScope
from notifications.accounts.tokens import hash_token, new_token
from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor

ANY_SCOPE = "any"
KEY_PREFIX = "nl_"
EXPIRY_NOTICE = timedelta(days=14)

_LAST_USE_IS_OLD = "(last_used_at IS NULL OR last_used_at < now() - interval '1 minute')"
_FIND = f"""
    SELECT id, name, scopes, expires_at, {_LAST_USE_IS_OLD} FROM accounts_apikey
    WHERE token_hash = %s AND revoked_at IS NULL
"""
# Of many calls at once, one writes and none waits for it.
_NOTE_USE = f"""
    UPDATE accounts_apikey SET last_used_at = now()
    WHERE id = (SELECT id FROM accounts_apikey WHERE id = %s AND {_LAST_USE_IS_OLD} FOR UPDATE SKIP LOCKED)
"""


@transaction.atomic
def issue_key(*, name: str, scopes: Sequence[str], lifetime: timedelta | None = None, by: Actor) -> str:
    token, token_hash = new_token(KEY_PREFIX)
    expires_at = clock.now() + lifetime if lifetime else None
    key = ApiKey.objects.create(
        name=name, prefix=token[:9], token_hash=token_hash, scopes=list(scopes), expires_at=expires_at
    )
    expires = expires_at.isoformat(timespec="seconds") if expires_at else "never"
    detail = {"name": name, "scopes": key.scopes, "expires": expires}
    audit.record(by, [audit.Entry("api_key.created", "api_key", f"key-{key.pk}", detail)])
    return token


@transaction.atomic
def revoke_key(key: ApiKey, *, by: Actor) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=clock.now()):
        audit.record(by, [audit.Entry("api_key.revoked", "api_key", f"key-{key.pk}", {"name": key.name})])


def expiry_warnings() -> list[str]:
    """Keys in use that are about to expire, since their programs' notices would then be refused."""
    rows = sql.fetch(
        "SELECT name FROM accounts_apikey WHERE revoked_at IS NULL AND last_used_at > now() - %s"
        " AND expires_at BETWEEN now() AND now() + %s ORDER BY expires_at",
        [EXPIRY_NOTICE, EXPIRY_NOTICE],
    )
    return [
        f"The API key “{name}” is in use and expires within {EXPIRY_NOTICE.days} days. An admin can replace it."
        for (name,) in rows
    ]


class BearerKey(HttpBearer):
    """Admits a key that has these scopes. A call that names none is open only to a key that has them all."""

    def __init__(self, scopes: Sequence[KeyScope] = tuple(KeyScope)) -> None:
        super().__init__()
        self.scopes = scopes

    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        rows = sql.fetch(_FIND, [hash_token(token.strip())])
        if not rows:
            return None
        key_id, name, scopes, expires_at, last_use_is_old = rows[0]
        if expires_at and expires_at <= clock.now():
            raise HttpError(401, f"This key expired on {expires_at:%Y-%m-%d}. An admin can create another.")
        if last_use_is_old:
            sql.execute(_NOTE_USE, [key_id])
        if missing := [scope for scope in self.scopes if scope not in scopes]:
            raise HttpError(403, f"This call needs a key with the scope {', '.join(missing)}.")
        return Actor("api_key", f"key-{key_id}", name)


def needs(scope: KeyScope, **openapi_extra: Any) -> dict[str, Any]:
    """Declares a call's scope, to the key check and in the OpenAPI document: `@router.get(path, **needs(scope))`."""
    return {"auth": BearerKey([scope]), "openapi_extra": {"x-scope": scope.value, **openapi_extra}}


def needs_any_key() -> dict[str, Any]:
    return {"auth": BearerKey([]), "openapi_extra": {"x-scope": ANY_SCOPE}}


def caller(request: HttpRequest) -> Actor:
    """The key that authenticated this API request."""
    actor: Actor = request.auth  # type: ignore[attr-defined]
    return actor
