"""The pages of the one-time links with which a person creates an account or chooses a new password."""

from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from django.conf import settings
from django.contrib.auth import login
from django.shortcuts import render

from notifications.accounts import services
from notifications.accounts.forms import FirstAdminForm, JoinForm, NewPasswordForm
from notifications.accounts.models import Instance, Invitation, PasswordLink
from notifications.accounts.roles import Role
from notifications.core.action_views import ActionView
from notifications.core.permissions import Permission

_LINK_SPENT = "accounts/link_spent.html"


class JoinView(ActionView):
    permission = Permission.ANYONE
    template_name = "accounts/join.html"

    def get_object(self) -> Invitation:
        invitation = services.find_invitation(self.kwargs["token"])
        if invitation is None:
            raise ImmediateHttpResponse(render(self.request, _LINK_SPENT, status=404))
        if self.request.user.is_authenticated:
            page = render(
                self.request, "accounts/not_your_invitation.html", {"invitation": invitation}, status=403
            )
            raise ImmediateHttpResponse(page)
        return invitation

    def get_form_class(self) -> type[JoinForm]:
        return JoinForm if Instance.objects.exists() else FirstAdminForm

    def get_initial(self) -> dict[str, Any]:
        return {"name": self.object.name}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        first_admin = isinstance(kwargs["form"], FirstAdminForm)
        return super().get_context_data(invitation=self.object, first_admin=first_admin, **kwargs)

    def act(self, form: JoinForm) -> None:
        chosen = dict(form.cleaned_data)
        account = {name: chosen.pop(name) for name in ("name", "username", "password")}
        if chosen.pop("also_author", False):
            self.object.roles = [Role.AUTHOR, *self.object.roles]
        instance = Instance(**chosen) if isinstance(form, FirstAdminForm) else None
        person = services.accept_invitation(self.object, **account, instance=instance)
        login(self.request, person, settings.AUTHENTICATION_BACKENDS[0])


class ChoosePasswordView(ActionView):
    permission = Permission.ANYONE
    form_class = NewPasswordForm
    template_name = "accounts/choose_password.html"
    back, success_message = "account_login", "Your password is set. Sign in with it."

    def get_object(self) -> PasswordLink:
        if link := services.find_password_link(self.kwargs["token"]):
            return link
        raise ImmediateHttpResponse(render(self.request, _LINK_SPENT, status=404))

    def get_initial(self) -> dict[str, Any]:
        return {"username": self.object.person.username}

    def act(self, form: NewPasswordForm) -> None:
        services.choose_password(self.object, form.cleaned_data["password"])
