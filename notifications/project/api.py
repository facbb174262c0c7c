"""The API: each app's router behind one key check, with every error as an RFC 9457 problem."""

from functools import wraps
from typing import Any

import structlog
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern
from ninja.errors import AuthenticationError, HttpError, ValidationError

from notifications.accounts.api_keys import BearerKey
from notifications.console.access import View
from notifications.console.api import JsonParser, problem_response
from notifications.foundation.errors import Refused
from notifications.foundation.validation import plain_message
from notifications.project.openapi import DocumentedApi

log = structlog.get_logger()

api = DocumentedApi(
    title="Notice Ledger",
    version="1",
    description="Post email and SMS notices and follow what became of them. Guides and examples are at `/api-docs/`.",
    auth=BearerKey(),
    parser=JsonParser(),
    docs_url=None,
)
for router in settings.API_ROUTERS:
    api.add_router("", router)


def _as_problem(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    match error:
        case Refused():
            return problem_response(422, error)
        case ValidationError():
            return problem_response(
                422, *(Refused(plain_message(e), field=_field(e["loc"])) for e in error.errors[:20])
            )
        case AuthenticationError():
            return _as_problem(
                request, HttpError(401, "Send a valid API key, as in Authorization: Bearer KEY.")
            )
        case HttpError(status_code=401):
            response = problem_response(401, Refused(str(error)))
            response["WWW-Authenticate"] = "Bearer"
            return response
        case Http404():
            return problem_response(404, Refused("There is nothing at this address."))
        case HttpError() if isinstance(error.__cause__, RequestDataTooBig):
            return _as_problem(request, error.__cause__)
        case RequestDataTooBig():
            return problem_response(
                413, Refused(f"A request is at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB.")
            )
        case HttpError() if isinstance(error.__cause__, Refused):
            return problem_response(413, error.__cause__)
        case HttpError() if isinstance(error.__cause__, ValueError):
            return problem_response(400, Refused(f"The body is not JSON in UTF-8: {error.__cause__}."))
        case HttpError():
            return problem_response(error.status_code, Refused(str(error)))
    log.exception("api_failed")
    status = 503 if isinstance(error, OperationalError | InterfaceError) else 500
    return problem_response(
        status, Refused("The request failed. It is safe to repeat with the same idempotency key.")
    )


def _field(location: tuple[object, ...]) -> str:
    # django-ninja puts the source first, then the name of the view's argument unless it is a query.
    return ".".join(map(str, location[2:] if location[0] == "body" else location[-1:]))


for kind in (Exception, Http404, HttpError, ValidationError, AuthenticationError):
    api.add_exception_handler(kind, _as_problem)


def _naming_its_methods(view: View) -> View:
    """django-ninja answers a wrong method in plain text, before any handler above."""

    @wraps(view)
    def answer(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        response = view(request, **parts)
        if response.status_code != 405:
            return response
        refusal = problem_response(405, Refused(f"This address takes {response['Allow']}."))
        refusal["Allow"] = response["Allow"]
        return refusal

    return answer


urls = api.urls
for pattern in urls[0]:
    assert isinstance(pattern, URLPattern)
    pattern.callback = _naming_its_methods(pattern.callback)
