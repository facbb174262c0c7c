"""A person's own account: the pages that django-allauth does not bring."""

from typing import Any

from allauth.account import views as allauth
from allauth.account.adapter import get_adapter
from allauth.account.utils import get_next_redirect_url
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from notifications.accounts import services
from notifications.accounts.authentication import sso
from notifications.accounts.context import signed_in
from notifications.accounts.forms import NewPasswordForm, OwnZoneForm
from notifications.accounts.models import Instance
from notifications.accounts.roles import DESCRIPTIONS, Role
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires


@requires(Permission.SIGNED_IN)
def account(request: HttpRequest) -> HttpResponse:
    person = signed_in(request)
    form = OwnZoneForm(posted(request), own=person.time_zone, usual=Instance.current().time_zone)
    if form.is_valid():
        services.choose_zone(person, form.cleaned_data["time_zone"])
        messages.success(request, "Your time zone is saved.")
        return redirect("your-account")
    roles = [(role.label, DESCRIPTIONS[role]) for role in Role if role in person.roles]
    return render(request, "accounts/account.html", {"form": form, "roles": roles})


@requires(Permission.SIGNED_IN)
@transaction.atomic
def change_password(request: HttpRequest) -> Any:
    person = signed_in(request)
    if person.has_usable_password():
        return allauth.password_change(request)
    if not person.sso_subject:
        messages.error(request, "You have no password. Choose one with the link from noticeledger recover.")
    return redirect("mfa_index")


@requires(Permission.ANYONE)
def choose_password(request: HttpRequest, token: str) -> HttpResponse:
    link = services.find_password_link(token)
    if link is None:
        return render(request, "accounts/link_spent.html", status=404)
    form = NewPasswordForm(posted(request), initial={"username": link.person.username})
    if form.is_valid():
        with refusals_shown_on(form):
            services.choose_password(link, form.cleaned_data["password"])
            messages.success(request, "Your password is set. Sign in with it.")
            return redirect("account_login")
    return render(request, "accounts/choose_password.html", {"form": form})


@requires(Permission.SIGNED_IN)
@require_POST
def sign_out_elsewhere(request: HttpRequest) -> HttpResponse:
    person = signed_in(request)
    services.end_sessions(person, by=person.actor)
    update_session_auth_hash(request, person)
    messages.success(request, "You are signed out everywhere else.")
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
