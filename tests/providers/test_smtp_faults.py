import asyncio

import pytest

from notifications.core.http import tls_context
from notifications.providers.adapters import smtp_session
from notifications.providers.base import Level
from notifications.providers.config import load_providers
from tests.tls import strict_relay


@pytest.mark.parametrize(
    ("trusted", "changes", "advice"),
    [
        (None, {}, "certificate is not trusted"),
        ("absent.pem", {}, "`SSL_CERT_FILE` cannot be read"),
        ("relay.pem", {"host": "localhost"}, "certificate is for another name"),
        ("relay.pem", {"tls": "tls"}, "TLS could not be agreed"),
        ("relay.pem", {"tls": "none"}, "offers no sign-in"),
        ("relay.pem", {"password": "a wrong one"}, "refuses the sign-in"),
    ],
)
def test_the_check_names_the_mistake(tmp_path, monkeypatch, trusted, changes, advice):
    monkeypatch.setattr(smtp_session, "tls_context", tls_context.__wrapped__)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / trusted))
    with strict_relay(tmp_path) as relay:
        (file := tmp_path / "providers.toml").write_text(relay.table(**changes))
        first, *_ = asyncio.run(load_providers(file)["mail"].check())
    assert first.level is Level.FAULT
    assert advice in first.message
