"""API keys: issuing, revoking and recognising them."""

from django.db import transaction
from django.http import HttpRequest
from ninja.security import HttpBearer

from notifications.accounts.models import ApiKey
from notifications.accounts.tokens import hash_token, new_token
from notifications.audit import services as audit
from notifications.audit.services import Actor
from notifications.foundation import clock, sql


@transaction.atomic
def issue_key(*, name: str, by: Actor) -> str:
    token, token_hash = new_token("nl_")
    key = ApiKey.objects.create(name=name, prefix=token[:9], token_hash=token_hash)
    audit.record(by, [audit.Entry("api_key.created", "api_key", f"key-{key.pk}", {"name": name})])
    return token


@transaction.atomic
def revoke_key(key: ApiKey, *, by: Actor) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=clock.now()):
        audit.record(by, [audit.Entry("api_key.revoked", "api_key", f"key-{key.pk}", {"name": key.name})])


class BearerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        rows = sql.fetch(
            "SELECT id, name FROM accounts_apikey WHERE token_hash = %s AND revoked_at IS NULL",
            [hash_token(token.strip())],
        )
        return Actor("api_key", f"key-{rows[0][0]}", rows[0][1]) if rows else None


def caller(request: HttpRequest) -> Actor:
    """The key that authenticated this API request."""
    actor: Actor = request.auth  # type: ignore[attr-defined]
    return actor
