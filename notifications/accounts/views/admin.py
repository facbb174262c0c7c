"""An admin's pages: people, invitations, API keys and the instance's settings."""

import shlex
from typing import Any

from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from notifications.accounts import api_keys, services
from notifications.accounts.authentication import second_factors
from notifications.accounts.context import public_url
from notifications.accounts.filters import KeyFilter, PeopleFilter
from notifications.accounts.forms import AccessForm, ApiKeyForm, InviteForm, SettingsForm, TestSettingsForm
from notifications.accounts.models import ApiKey, Instance, Invitation, Person
from notifications.accounts.scopes import KeyScope
from notifications.core import clock
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission

_PEOPLE_ON_A_PAGE = 200


def _show_secret(view: ActionView, heading: str, label: str, secret: str, advice: str) -> HttpResponse:
    context = {"heading": heading, "label": label, "secret": secret, "advice": advice}
    return render(view.request, "accounts/shown_once.html", context | {"back": view.get_back_url()})


class PeopleView(ListView):
    permission = Permission.ADMINISTER
    filterset_class = PeopleFilter
    template_name = "accounts/people.html"

    def get_page(self, rows: QuerySet[Person]) -> Page:
        """People are listed by name, so their pages are numbered."""
        pages = Paginator(rows.order_by("-is_active", Lower("name"), "pk"), _PEOPLE_ON_A_PAGE)
        page = pages.get_page(self.request.GET.get("before") or self.request.GET.get("after"))
        return Page(list(page), page.number - 1, page.number + 1 if page.has_next() else None)

    def get_rows(self, page: Page) -> list[Any]:
        factors = second_factors.kinds_by_person(page.rows)
        return [(person, factors[person.pk]) for person in page.rows]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            no_inviting=services.why_admins_cannot_invite(),
            invitations=services.open_invitations().order_by("pk"),
        )


class InviteView(ActionView):
    permission = Permission.ADMINISTER
    form_class = InviteForm
    heading, verb, back = "Invite a person", "Create invitation link", "people"

    def get_initial(self) -> dict[str, Any]:
        return {"roles": self.request.GET.getlist("role")}

    def get_obstacle(self) -> str:
        return services.why_admins_cannot_invite()

    def act(self, form: InviteForm) -> HttpResponse:
        token = services.invite(**form.cleaned_data, by=self.person)
        url = public_url(self.request, reverse("join", args=[token]))
        advice = f"Give it to {form.cleaned_data['name']}. It works once, within seven days."
        return _show_secret(self, "Invitation ready", "Invitation link", url, advice)


class RevokeInvitationView(ButtonView):
    permission = Permission.ADMINISTER
    back, success_message = "people", "The invitation no longer works."

    def get_object(self) -> Invitation | None:
        return Invitation.objects.filter(pk=self.kwargs["pk"]).first()

    def get_obstacle(self) -> str:
        return "" if self.object else "Nothing was revoked: that invitation has already been used or revoked."

    def act(self, form: forms.Form) -> None:
        services.revoke_invitation(self.object, by=self.actor)


class PersonView(ActionView):
    permission = Permission.ADMINISTER
    model = Person
    form_class = AccessForm
    template_name = "accounts/person.html"
    back, success_message = "people", "Saved the access of {object.name}."

    def get_initial(self) -> dict[str, Any]:
        return {"roles": self.object.roles, "is_active": self.object.is_active}

    def get_state(self) -> dict[str, Any]:
        return self.get_initial()

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"person": self.object}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            person=self.object,
            factors=second_factors.kinds_by_person([self.object])[self.object.pk],
            data_folder=shlex.quote(str(settings.DATA_FOLDER)),
            **kwargs,
        )

    def get_success_url(self) -> str:
        return reverse("home" if self.object == self.person else "people")

    def act(self, form: AccessForm) -> None:
        services.change_access(self.object, **form.cleaned_data, by=self.actor)


class EndSessionsView(ButtonView):
    permission = Permission.ADMINISTER
    model = Person
    back, success_message = "people", "{object.name} is signed out everywhere."

    def act(self, form: forms.Form) -> None:
        services.end_sessions(self.object, by=self.actor)


class KeysView(ListView):
    permission = Permission.ADMINISTER
    filterset_class = KeyFilter
    template_name = "accounts/keys.html"

    def get_page(self, rows: QuerySet[ApiKey]) -> Page:
        return Page(list(rows.order_by("-pk")), None, None)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(now=clock.now(), scope_count=len(KeyScope))


class NewKeyView(ActionView):
    permission = Permission.ADMINISTER
    form_class = ApiKeyForm
    heading, verb, back = "Create an API key", "Create key", "api-keys"

    def act(self, form: ApiKeyForm) -> HttpResponse:
        token = api_keys.issue_key(**form.cleaned_data, by=self.actor)
        advice = "Send it in the header Authorization: Bearer KEY."
        return _show_secret(self, "API key ready", "API key", token, advice)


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


class SettingsView(ActionView):
    permission = Permission.ADMINISTER
    template_name = "accounts/settings.html"
    back, success_message = "settings", "Saved the settings."

    def get_object(self) -> Instance:
        return Instance.current()

    def get_form_class(self) -> type[SettingsForm]:
        return TestSettingsForm if self.object.is_test else SettingsForm

    def get_initial(self) -> dict[str, Any]:
        saved = forms.model_to_dict(self.object, ["default_country", "time_zone"])
        return saved | {"allowed_recipients": "\n".join(self.object.allowed_recipients)}

    def get_state(self) -> dict[str, Any]:
        return self.get_initial()

    def act(self, form: SettingsForm) -> None:
        for name, value in form.cleaned_data.items():
            setattr(self.object, name, value)
        services.change_settings(self.object, by=self.actor)
