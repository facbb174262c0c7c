"""What a request needs to know about the instance and the person."""

from functools import partial
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.request import split_domain_port

from notifications.accounts.authentication import sso_settings
from notifications.accounts.models import Person


def signed_in(request: HttpRequest) -> Person:
    if not isinstance(request.user, Person):
        raise PermissionDenied
    return request.user


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def printed_url(path: str) -> str:
    """The full URL of a page, for a command, which has no request to take the host from."""
    noted = settings.LOCAL_URL_FILE.read_text() if settings.LOCAL_URL_FILE.exists() else ""
    return (settings.PUBLIC_URL or noted or "http://127.0.0.1:8000") + path


def instance_context(request: HttpRequest) -> dict[str, Any]:
    return {"instance": getattr(request, "instance", None), "sandbox_url": settings.SANDBOX_URL}


def sign_in_context(request: HttpRequest) -> dict[str, Any]:
    must_enrol = hasattr(request, "must_enrol")
    provider = sso_settings.read()
    return {
        "must_enrol": must_enrol,
        "own_layout": "accounts/alone.html" if must_enrol else "console/base.html",
        "sso_name": provider.name if provider else "",
        "localhost_url": partial(_localhost_url, request),
    }


def _localhost_url(request: HttpRequest) -> str:
    """This page at localhost, if it was opened at a loopback address, where browsers allow no passkey."""
    host, port = split_domain_port(request.get_host())
    if settings.PUBLIC_URL or host not in ("127.0.0.1", "[::1]"):
        return ""
    return f"http://localhost:{port or 80}{request.get_full_path()}"
