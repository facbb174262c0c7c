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

from noticeledger.api.openapi import DocumentedApi
from notifications.accounts.api import router as accounts_router
from notifications.accounts.api_keys import KEY_PREFIX, BearerKey
from notifications.core.api import JsonParser, problem_response
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.core.permissions import View
from notifications.core.validation import plain_message
from notifications.evidence import purged_notices
from notifications.evidence.api import router as evidence_router
from notifications.ledger.api.routes import router as notices_router
from notifications.ledger.routing.api import router as routing_router
from notifications.mailings.api import router as mailings_router
from notifications.mailings.control_api import router as mailing_control_router
from notifications.suppression.api import router as suppressions_router
from notifications.webhooks.api import router as events_router
from reconcile.dashboard.metrics import router as metrics_router
from reconcile.review.api import router as cases_router
from templates_admin.api import router as templates_router

log = structlog.get_logger()

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
# By the name of the path's parameter.
_NOT_FOUND = {
    "notice_id": "There is no notice with this id. POST /api/v1/notices/search finds one by its idempotency key.",
    "key": "There is no template with this key, or it has no released revision.",
    "name": "There is no provider with this name.",
}

api = DocumentedApi(
    title="Notice Ledger",
    version="1",
    description="Post email and SMS notices and follow what became of them. See the [guides](/api-docs/).",
    auth=BearerKey(),
    parser=JsonParser(),
    docs_url=None,
)
ROUTERS = (
    notices_router,
    evidence_router,
    cases_router,
    suppressions_router,
    events_router,
    mailings_router,
    mailing_control_router,
    templates_router,
    routing_router,
    accounts_router,
    metrics_router,
)
for router in ROUTERS:
    api.add_router("", router)


def _as_problem(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    match error:
        case Refused():
            return problem_response(422, error)
        case ValidationError() if request.method == "POST" and not request.body:
            return problem_response(422, Refused("The request has no body. Send a JSON object."))
        case ValidationError():
            return problem_response(422, *map(_refusal, error.errors[:20]))
        case AuthenticationError():
            return _as_problem(request, HttpError(401, _why_no_key(request)))
        case HttpError(status_code=401):
            response = problem_response(401, Refused(str(error)))
            response["WWW-Authenticate"] = "Bearer"
            return response
        case Http404():
            return problem_response(404, Refused(_why_not_found(request)))
        case HttpError() if isinstance(error.__cause__, RequestDataTooBig):
            return _as_problem(request, error.__cause__)
        case RequestDataTooBig():
            return problem_response(
                413, Refused(f"A request is at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB.")
            )
        case HttpError() if isinstance(error.__cause__, Refused):
            return problem_response(413, error.__cause__)
        case HttpError() if isinstance(error.__cause__, ValueError):
            return problem_response(400, Refused(_why_not_json(request, error.__cause__)))
        case HttpError():
            return problem_response(error.status_code, Refused(str(error)))
    log.exception("api_failed")
    status = 503 if isinstance(error, OperationalError | InterfaceError) else 500
    return problem_response(
        status, Refused("The request failed. It is safe to repeat with the same idempotency key.")
    )


def _refusal(finding: dict[str, Any]) -> Refused:
    # django-ninja puts the source first, then the name of the view's argument unless it is a query.
    source, *path = finding["loc"]
    if source != "body":
        return Refused(plain_message(finding), field=[part for part in path if isinstance(part, str)][-1])
    if len(path) == 1 and finding["type"] == "model_type":
        return Refused("The body must be a JSON object, also where it holds only a list.")
    return Refused(plain_message(finding), field=".".join(map(str, path[1:])))


def _why_no_key(request: HttpRequest) -> str:
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        return "Send an API key in a header, as in Authorization: Bearer KEY."
    if not key.strip().startswith(KEY_PREFIX):
        return f"What follows Bearer is not an API key, which starts with {KEY_PREFIX} and has no quotes."
    return "This key is unknown to this instance, or was revoked."


def _why_not_found(request: HttpRequest) -> str:
    parts = request.resolver_match.kwargs if request.resolver_match else {}
    notice_id = parse_id(str(parts.get("notice_id")))
    if notice_id and (purged := purged_notices.find(notice_id)):
        return f"This notice is gone. {purged}"
    return next((_NOT_FOUND[name] for name in parts if name in _NOT_FOUND), "There is nothing with this id.")


def _why_not_json(request: HttpRequest, cause: ValueError) -> str:
    if request.headers.get("Content-Encoding", "identity") != "identity":
        return "The body is not read with a Content-Encoding. Send the JSON uncompressed."
    # curl calls any body a form unless told otherwise, so one that starts as JSON is taken to be JSON.
    if request.content_type in _FORMS and not request.body.lstrip().startswith((b"{", b"[")):
        return "The body is a form. Send JSON, with any file in it as base64."
    if "hex escape" in str(cause):
        return f"The body has half of a character, as when text is cut inside an emoji: {cause}."
    return f"The body is not JSON in UTF-8: {cause}."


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
