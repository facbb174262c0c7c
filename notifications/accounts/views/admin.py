from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.core.paginator import Paginator
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts import api_keys, services
from notifications.accounts.authentication import second_factors
from notifications.accounts.context import public_url, signed_in
from notifications.accounts.forms import (
    AccessForm,
    ApiKeyForm,
    InviteForm,
    KeyFilter,
    PeopleFilter,
    SettingsForm,
    TestSettingsForm,
    join_form,
)
from notifications.accounts.models import ApiKey, Instance, Invitation, Person
from notifications.accounts.roles import Role
from notifications.accounts.scopes import KeyScope
from notifications.core import clock
from notifications.core.actions import ActionView
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires

_PEOPLE_ON_A_PAGE = 200


@requires(Permission.ANYONE)
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = services.find_invitation(token)
    if invitation is None:
        return render(request, "accounts/link_spent.html", status=404)
    if request.user.is_authenticated:
        return render(request, "accounts/not_your_invitation.html", {"invitation": invitation}, status=403)
    first_admin = not Instance.objects.exists()
    form = join_form(posted(request), first_admin=first_admin, name=invitation.name)
    if form.is_valid():
        chosen = dict(form.cleaned_data)
        account = {name: chosen.pop(name) for name in ("name", "username", "password")}
        if chosen.pop("also_author", False):
            invitation.roles = [Role.AUTHOR, *invitation.roles]
        with refusals_shown_on(form):
            instance = Instance(**chosen) if first_admin else None
            person = services.accept_invitation(invitation, **account, instance=instance)
            login(request, person, "allauth.account.auth_backends.AuthenticationBackend")
            return redirect("home")
    return render(
        request, "accounts/join.html", {"form": form, "first_admin": first_admin, "invitation": invitation}
    )


@requires(Permission.ADMINISTER)
def people(request: HttpRequest) -> HttpResponse:
    filters = PeopleFilter(request.GET)
    everyone = filters.people().order_by("-is_active", Lower("name"), "pk")
    page = Paginator(everyone, _PEOPLE_ON_A_PAGE).get_page(
        request.GET.get("before") or request.GET.get("after")
    )
    factors = second_factors.kinds_by_person(page)
    context = {
        "filters": filters,
        "people": [(person, factors[person.pk]) for person in page],
        "page": {
            "before": page.has_previous() and page.number - 1,
            "after": page.has_next() and page.number + 1,
        },
        "no_inviting": services.why_admins_cannot_invite(),
        "invitations": services.open_invitations().order_by("pk"),
    }
    return render(request, "accounts/people.html", context)


def _ask(
    request: HttpRequest, form: forms.Form, heading: str, verb: str, back: str, **more: str
) -> HttpResponse:
    context = {"form": form, "heading": heading, "verb": verb, "back": reverse(back), **more}
    return render(request, "console/confirm.html", context)


def _show_once(
    request: HttpRequest, heading: str, label: str, secret: str, advice: str, back: str
) -> HttpResponse:
    context = {"heading": heading, "label": label, "secret": secret, "advice": advice, "back": reverse(back)}
    return render(request, "accounts/shown_once.html", context)


@requires(Permission.ADMINISTER)
def invite(request: HttpRequest) -> HttpResponse:
    form = InviteForm(posted(request), initial={"roles": request.GET.getlist("role")})
    if form.is_valid():
        with refusals_shown_on(form):
            token = services.invite(**form.cleaned_data, by=signed_in(request))
            url = public_url(request, reverse("join", args=[token]))
            advice = f"Give it to {form.cleaned_data['name']}. It works once, within seven days."
            return _show_once(request, "Invitation ready", "Invitation link", url, advice, "people")
    obstacle = services.why_admins_cannot_invite()
    return _ask(request, form, "Invite a person", "Create invitation link", "people", obstacle=obstacle)


@requires(Permission.ADMINISTER)
@require_POST
def revoke_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    services.revoke_invitation(get_object_or_404(Invitation, pk=pk), by=signed_in(request).actor)
    messages.success(request, "The invitation no longer works.")
    return redirect("people")


class PersonView(ActionView):
    permission = Permission.ADMINISTER
    model = Person
    template_name = "accounts/person.html"
    back = "people"
    success_message = "Saved the access of {object.name}."

    def get_state(self) -> dict[str, Any]:
        return {"roles": self.object.roles, "is_active": self.object.is_active}

    def get_form(self, form_class: Any = None) -> AccessForm:
        return AccessForm(self.object, **self.get_form_kwargs() | {"initial": self.get_state()})

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        factors = second_factors.kinds_by_person([self.object])[self.object.pk]
        return super().get_context_data(person=self.object, factors=factors, **kwargs)

    def get_success_url(self) -> str:
        return reverse("home" if self.object == self.person else "people")

    def act(self, form: AccessForm) -> None:
        services.change_access(self.object, **form.cleaned_data, by=self.actor)


@requires(Permission.ADMINISTER)
@require_POST
def end_sessions(request: HttpRequest, pk: int) -> HttpResponse:
    subject = get_object_or_404(Person, pk=pk)
    services.end_sessions(subject, by=signed_in(request).actor)
    messages.success(request, f"{subject.name} is signed out everywhere.")
    return redirect("people")


@requires(Permission.ADMINISTER)
def keys(request: HttpRequest) -> HttpResponse:
    filters, now = KeyFilter(request.GET), clock.now()
    context = {
        "filters": filters,
        "keys": filters.keys_at(now).order_by("-pk"),
        "now": now,
        "scope_count": len(KeyScope),
    }
    return render(request, "accounts/keys.html", context)


class NewKeyView(ActionView):
    permission = Permission.ADMINISTER
    form_class = ApiKeyForm
    heading, verb, back = "Create an API key", "Create key", "api-keys"

    def act(self, form: ApiKeyForm) -> HttpResponse:
        token = api_keys.issue_key(**form.cleaned_data, by=self.actor)
        advice = "Send it in the header Authorization: Bearer KEY."
        return _show_once(self.request, "API key ready", "API key", token, advice, self.back)


class RevokeKeyView(ActionView):
    permission = Permission.ADMINISTER
    model = ApiKey
    heading, verb, kind, back = "Revoke “{object.name}”?", "Revoke key", "danger", "api-keys"
    consequence = (
        "Every call with this key is refused from now on. Notices that it has posted are still sent."
    )
    success_message = "Revoked the key “{object.name}”."

    def get_obstacle(self) -> str:
        return "This key has already been revoked." if self.object.revoked_at else ""

    def act(self, form: forms.Form) -> None:
        api_keys.revoke_key(self.object, by=self.actor)


@requires(Permission.ADMINISTER)
def instance_settings(request: HttpRequest) -> HttpResponse:
    instance = Instance.current()
    initial = {**forms.model_to_dict(instance), "allowed_recipients": "\n".join(instance.allowed_recipients)}
    form = (TestSettingsForm if instance.is_test else SettingsForm)(posted(request), initial=initial)
    if form.is_valid():
        for name, value in form.cleaned_data.items():
            setattr(instance, name, value)
        services.change_settings(instance, by=signed_in(request).actor)
        messages.success(request, "Saved the settings.")
        return redirect("settings")
    return render(request, "accounts/settings.html", {"form": form})
