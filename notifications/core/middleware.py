"""What happens around every request: protective headers, the proxy's scheme, and a shortcut for programs."""

from collections.abc import Callable
from typing import cast

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

Handler = Callable[[HttpRequest], HttpResponse]

_HEADER = "Content-Security-Policy"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
    " frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def protect(response: HttpResponse) -> HttpResponse:
    response.headers.setdefault(_HEADER, _POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def protective_headers(get_response: Handler) -> Handler:
    return lambda request: protect(get_response(request))


def behind_https_proxy(get_response: Handler) -> Handler:
    """With an https address, a request is secure unless the proxy says otherwise.

    A proxy that sends no X-Forwarded-Proto would otherwise be redirected to itself for ever.
    """

    def assume_https(request: HttpRequest) -> HttpResponse:
        if settings.SECURE_PROXY_SSL_HEADER:
            request.META.setdefault(*settings.SECURE_PROXY_SSL_HEADER)
        return get_response(request)

    return assume_https


def _call_view(request: HttpRequest) -> HttpResponse:
    match = request.resolver_match = resolve(request.path_info)
    return cast(HttpResponse, match.func(request, *match.args, **match.kwargs))


def shortcut_for_programs(get_response: Handler) -> Handler:
    """The API and webhooks use no session, cookie or page, so they skip the middleware after this one."""
    call_view = convert_exception_to_response(_call_view)

    def choose(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith(settings.MACHINE_PATHS):
            return get_response(request)
        # Refuses a foreign host name, as for pages.
        request.get_host()
        response = cast(HttpResponse, call_view(request))
        if not response.streaming:
            response.headers.setdefault("Content-Length", str(len(response.content)))
        return response

    return choose


def allow_framed_mail(response: HttpResponse) -> HttpResponse:
    """Allow inline styles, which a mail in a sandboxed `srcdoc` frame needs. It inherits the page's policy."""
    response.headers[_HEADER] = _POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
    return response
