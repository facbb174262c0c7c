"""What a request needs to know about the instance and the person."""

from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from notifications.accounts.authentication import sso_settings
from notifications.accounts.models import Instance, Person
from notifications.core.middleware import Handler


def signed_in(request: HttpRequest) -> Person:
    if not isinstance(request.user, Person):
        raise PermissionDenied
    return request.user


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def printed_url(path: str) -> str:
    """For a command, which has no request to learn the address from."""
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
    }


def with_instance(get_response: Handler) -> Handler:
    """Pages show the test banner, and times in the person's own zone or else the instance's."""

    def load_instance(request: HttpRequest) -> HttpResponse:
        instance = request.instance = Instance.objects.first()  # type: ignore[attr-defined]
        own_zone = request.user.time_zone if isinstance(request.user, Person) else ""
        with timezone.override(ZoneInfo(own_zone or (instance.time_zone if instance else "UTC"))):
            return get_response(request)

    return load_instance
