from datetime import datetime

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema

from notifications.accounts.api_keys import caller, needs_any_key
from notifications.accounts.models import ApiKey, Instance
from notifications.core.api import respond

router = Router(tags=["Keys"])


class KeyOut(Schema):
    name: str = Field(description="The name under which its notices are recorded.")
    scopes: list[str] = Field(description="What it may do.", examples=[["notices:send"]])
    created_at: datetime = Field(description="When an admin created it.")
    expires_at: datetime | None = Field(description="When it stops working. Null if it never does.")
    test_instance: bool = Field(description="True if this instance sends only to its allow-list.")


@router.get("/key", response=KeyOut, summary="Check a key", **needs_any_key())
def get_key(request: HttpRequest) -> HttpResponse:
    """Describes the key that makes the call, so that a program can check its set-up as it starts."""
    keys = ApiKey.objects.values("name", "scopes", "created_at", "expires_at")
    key = keys.get(pk=caller(request).id.removeprefix("key-"))
    return respond({**key, "test_instance": Instance.current().is_test})
