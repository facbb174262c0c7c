import re
from datetime import timedelta

import pytest
from django.test import Client, RequestFactory
from ninja.errors import HttpError

from noticeledger.api.root import api
from notifications.accounts.api_keys import ANY_SCOPE, issue_key
from notifications.accounts.models import ApiKey
from notifications.accounts.scopes import KeyScope
from notifications.core import clock, sql
from notifications.core.audit.services import COMMAND_LINE
from tests.accounts.support import events


def program(key):
    return Client(headers={"Authorization": f"Bearer {key}"})


def key_with(scopes, **more):
    return issue_key(name="Billing", scopes=list(scopes), by=COMMAND_LINE, **more)


def calls():
    for path, methods in api.get_openapi_schema()["paths"].items():
        for method, call in methods.items():
            yield method.upper(), re.sub(r"{\w+}", "1", path), call.get("x-scope")


def test_every_call_declares_a_scope_and_is_open_to_that_scope_alone(world):
    assert [(method, path) for method, path, scope in calls() if not scope] == []
    only = {scope: program(key_with([scope])) for scope in KeyScope.values}
    all_but = {scope: program(key_with(set(KeyScope.values) - {scope})) for scope in KeyScope.values}
    assert len(list(calls())) > 10
    for method, path, scope in (call for call in calls() if call[2] != ANY_SCOPE):
        refusal = all_but[scope].generic(method, path)
        assert (refusal.status_code, scope in refusal.json()["detail"]) == (403, True), path
        for admitted in (only[scope], world.api):
            assert admitted.generic(method, path).status_code in (200, 400, 404, 422), path


def test_a_call_that_declares_no_scope_is_open_only_to_a_key_with_all(db):
    (default,), request = api.auth, RequestFactory().get("/")
    assert default.authenticate(request, key_with(KeyScope.values)).name == "Billing"
    with pytest.raises(HttpError, match=KeyScope.values[0]):
        default.authenticate(request, key_with(KeyScope.values[1:]))


def test_a_key_is_shown_once_and_works_until_it_expires(world):
    admin, chosen = world.browser("admin"), {"name": "Billing", "lifetime": 30}
    assert "at least one scope" in admin.post("/api-keys/new/", chosen).text
    page = admin.post("/api-keys/new/", chosen | {"scopes": ["notices:read"]})
    key = re.search(r'value="(nl_[\w-]+)"', page.text)[1]
    assert key not in admin.get("/api-keys/").text + str(ApiKey.objects.values())
    assert events("api_key.created")[-1].detail["scopes"] == ["notices:read"]
    world.wait(days=29)
    assert program(key).get("/api/v1/notices").status_code == 200
    world.wait(days=2)
    refusal = program(key).get("/api/v1/notices")
    assert (refusal.status_code, refusal["WWW-Authenticate"]) == (401, "Bearer")
    assert "expired on" in refusal.json()["detail"]
    assert "Expired" in admin.get("/api-keys/").text


def test_a_revoked_key_is_refused(world):
    world.browser("admin").post(f"/api-keys/{ApiKey.objects.get().pk}/revoke/")
    assert world.api.get("/api/v1/notices").status_code == 401


def test_last_use_is_written_once_a_minute(world):
    def row_version_after_a_call():
        world.api.get("/api/v1/notices")
        return sql.fetch("SELECT xmin::text FROM accounts_apikey")

    assert ApiKey.objects.get().last_used_at is None
    assert row_version_after_a_call() == row_version_after_a_call()
    earlier = clock.now() - timedelta(seconds=61)
    ApiKey.objects.update(last_used_at=earlier)
    row_version_after_a_call()
    assert ApiKey.objects.get().last_used_at > earlier


def test_the_console_warns_before_a_key_in_use_expires(world):
    key, admin = key_with(KeyScope.values, lifetime=timedelta(days=3)), world.browser("admin")
    assert "expires within" not in admin.get("/people/").text
    program(key).get("/api/v1/notices")
    assert "“Billing” is in use and expires within 14 days" in admin.get("/people/").text
