"""A person's own account: the pages that django-allauth does not bring."""

from datetime import timedelta
from functools import wraps
from typing import Any

from allauth.account import views as allauth
from allauth.account.adapter import get_adapter
from allauth.account.utils import get_next_redirect_url
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.views import ViewRecoveryCodesView
from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from notifications.accounts import services
from notifications.accounts.authentication import sso
from notifications.accounts.context import signed_in
from notifications.accounts.forms import OwnZoneForm
from notifications.accounts.models import Instance
from notifications.accounts.roles import DESCRIPTIONS, Role
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.permissions import Permission, View, requires

_CODES_SHOWN_FOR = timedelta(minutes=10)


class AccountView(ActionView):
    permission = Permission.SIGNED_IN
    form_class = OwnZoneForm
    template_name = "accounts/account.html"
    back, success_message = "your-account", "Your time zone is saved."

    def get_initial(self) -> dict[str, Any]:
        return {"time_zone": self.person.time_zone}

    def get_state(self) -> dict[str, Any]:
        return self.get_initial()

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"usual": Instance.current().time_zone}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        roles = [(role.label, DESCRIPTIONS[role]) for role in Role if role in self.person.roles]
        return super().get_context_data(roles=roles, **kwargs)

    def act(self, form: OwnZoneForm) -> None:
        services.choose_zone(self.person, form.cleaned_data["time_zone"])


class SignOutElsewhereView(ButtonView):
    permission = Permission.SIGNED_IN
    back, success_message = "mfa_index", "You are signed out everywhere else."

    def act(self, form: forms.Form) -> None:
        services.end_sessions(self.person, by=self.actor)
        update_session_auth_hash(self.request, self.person)


class RecoveryCodesView(ViewRecoveryCodesView):  # type: ignore[misc]
    """django-allauth shows codes once. The page that making them leads to can also be reloaded for a while."""

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context: dict[str, Any] = super().get_context_data(**kwargs)
        codes = Authenticator.objects.get(user=self.request.user, type=Authenticator.Type.RECOVERY_CODES)
        if "new" in self.request.GET and timezone.now() - codes.created_at < _CODES_SHOWN_FOR:
            context |= {"can_view_codes": True, "unused_codes": codes.wrap().get_unused_codes()}
        return context


def changes_second_factor(view: View) -> View:
    """Wraps each of django-allauth's pages that add, replace or remove a second factor."""

    @wraps(view)
    def wrapped(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if (
            request.method == "POST"
            and signed_in(request).sso_subject
            and get_adapter().is_reauthentication_required(app="allauth.mfa")
        ):
            # The library would put the post aside, and only its own ways of confirming send that on.
            return redirect(request.path)
        response = view(request, **kwargs)
        if response.get("Location") == (codes_url := reverse("mfa_view_recovery_codes")):
            response["Location"] = f"{codes_url}?new"
        return response

    return wrapped


@requires(Permission.SIGNED_IN, posts=True)
@transaction.atomic
def change_password(request: HttpRequest) -> Any:
    person = signed_in(request)
    if person.has_usable_password():
        return allauth.password_change(request)
    if not person.sso_subject:
        messages.error(request, "You have no password. Choose one with the link from noticeledger recover.")
    return redirect("mfa_index")


@requires(Permission.ANYONE)
def sso_sign_in(request: HttpRequest) -> HttpResponse:
    return sso.ask_provider(request, confirming=request.user.is_authenticated)


@requires(Permission.ANYONE)
def sso_callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    return sso.take_answer(request)


@requires(Permission.SIGNED_IN)
def sso_confirm(request: HttpRequest) -> HttpResponse:
    """A page with a link, since the content security policy lets no form lead on to another site."""
    sso.configured()
    next_url = get_next_redirect_url(request) or ""
    others = [
        method | {"url": f"{method['url']}?{urlencode({'next': next_url})}"}
        for method in get_adapter().get_reauthentication_methods(request.user)
        if method["id"] != "sso"
    ]
    context = {"redirect_field_value": next_url, "reauthentication_alternatives": others}
    return render(request, "accounts/sso_confirm.html", context)
