"""OpenID Connect. django-allauth speaks the protocol; what an answer leads to is decided here."""

import os
import secrets
import time
from functools import partial
from typing import Any, NoReturn

import structlog
from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect.views import callback
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.accounts import sessions
from notifications.accounts.authentication import signals, sso_people, sso_settings
from notifications.accounts.authentication.sso_people import Claims
from notifications.accounts.models import Instance, Person
from notifications.core.errors import Refused

log = structlog.get_logger()

PROVIDER_ID = "sso"
_CLOCK_SKEW_SECONDS = 30
_NO_ANSWER = "The provider could not be reached, or its answer was not valid. Try again."
# What the library raises when the issuer is not an OpenID provider.
_FAULTS = (OSError, LookupError, ValueError, TypeError, AttributeError)


def configured() -> sso_settings.Provider:
    if provider := sso_settings.read():
        return provider
    raise Http404


def ask_provider(request: HttpRequest, *, confirming: bool) -> HttpResponse:
    """Send the browser to the provider. To confirm who is signed in, it must ask for their credentials anew."""
    configured()
    asked = {"nonce": secrets.token_urlsafe(), "confirming": confirming, "at": time.time()}
    parameters = {"nonce": asked["nonce"], **({"prompt": "login", "max_age": "0"} if confirming else {})}
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    try:
        response: HttpResponse = provider.redirect(
            request, "login", get_next_redirect_url(request), data=asked, auth_params=parameters
        )
    except _FAULTS:
        log.exception("sso_failed")
        return _refusal_page(request, _NO_ANSWER, status=502)
    return response


def take_answer(request: HttpRequest) -> HttpResponse:
    configured()
    try:
        response: HttpResponse = callback(request, PROVIDER_ID)
    except _FAULTS:
        log.exception("sso_failed")
        return _refusal_page(request, _NO_ANSWER, status=502)
    return response


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, *_: Any, **__: Any) -> list[SocialApp]:
        if not (provider := sso_settings.read()):
            return []
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER_ID,
            name=provider.name,
            client_id=provider.client_id,
            secret=provider.client_secret,
            settings={
                "server_url": provider.issuer,
                "scope": provider.scopes,
                "oauth_pkce_enabled": True,
                "token_auth_method": provider.client_auth,
            },
        )
        return [app]

    def get_requests_session(self) -> Any:
        session = super().get_requests_session()
        # Unlike our other clients, this one does not read the variable by itself.
        session.request = partial(session.request, verify=os.environ.get("SSL_CERT_FILE") or True)
        return session

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        """Always ends the library's flow, which would go on to store the claims and to link accounts."""
        try:
            response = _act_on(request, sociallogin)
        except Refused as refusal:
            _record_refusal(request, refusal.message)
            response = _refusal_page(request, refusal.message)
        raise ImmediateHttpResponse(response)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: Any = None, **more: Any
    ) -> NoReturn:
        if "state" not in more["extra_context"]:
            message = "This sign-in was already used, or began in another browser."
        elif error == "cancelled":
            message = "The sign-in was cancelled or denied at the provider."
        else:
            log.warning("sso_failed", kind=type(exception).__name__, code=request.GET.get("error", "")[:40])
            message = _NO_ANSWER
        # Anyone can ask for this address, with no word from the provider.
        if "state" in more["extra_context"] and signals.is_first_this_minute(request, "sign_in.sso_refused"):
            _record_refusal(request, message)
        raise ImmediateHttpResponse(_refusal_page(request, message))


def _act_on(request: HttpRequest, answer: SocialLogin) -> HttpResponse:
    asked, next_url = answer.state["data"], answer.state.get("next")
    token, profile = answer.account.extra_data.get("id_token", {}), answer.account.extra_data["userinfo"]
    if token.get("nonce") != asked["nonce"] or token.get("sub") != profile["sub"]:
        raise Refused(_NO_ANSWER)
    if not Instance.objects.exists():
        raise Refused("This instance has no admin yet.")
    claims = profile | token
    if asked["confirming"]:
        _check_confirmation(request, claims, asked["at"])
    person = sso_people.sync_person(claims, configured())
    if not (person and person.roles):
        raise Refused(
            "None of your groups has a role here. Ask whoever manages single sign-on to add you to one."
        )
    if asked["confirming"]:
        request.session[sessions.SSO_CONFIRMED_AT] = time.time()
        signals.record_confirmation(person, signals.SINGLE_SIGN_ON)
        return redirect(next_url or "home")
    request.session[sessions.SSO_PERSON] = person.pk
    response: HttpResponse = perform_login(
        request, person, redirect_url=next_url, signal_kwargs={"sso": True}
    )
    return response


def _check_confirmation(request: HttpRequest, claims: Claims, asked_at: float) -> None:
    if not (isinstance(request.user, Person) and request.user.sso_subject == sso_people.subject_of(claims)):
        raise Refused("The provider signed in someone other than you, so nothing was confirmed.")
    if float(claims.get("auth_time") or 0) < asked_at - _CLOCK_SKEW_SECONDS:
        raise Refused(
            "The provider did not say that it had asked for your credentials again, so nothing was confirmed."
            " You can confirm with an authenticator app or a passkey instead."
        )


def _record_refusal(request: HttpRequest, message: str) -> None:
    person = request.user if isinstance(request.user, Person) else None
    signals.record_attempt(request, "sign_in.sso_refused", person, why=message)


def _refusal_page(request: HttpRequest, message: str, status: int = 403) -> HttpResponse:
    return render(request, "accounts/sso_refused.html", {"message": message}, status=status)
