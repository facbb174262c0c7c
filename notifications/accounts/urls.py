from allauth.account import views as allauth
from allauth.mfa.base import views as factors
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as apps
from allauth.mfa.webauthn import views as passkeys
from django.db.transaction import atomic
from django.urls import include, path, reverse_lazy

from notifications.accounts.authentication.forms import ActivateAppForm
from notifications.accounts.authentication.second_factors import open_before_enrolment
from notifications.accounts.views import admin, links, profile
from notifications.core.permissions import Permission, View, requires

anyone, signed_in = requires(Permission.ANYONE, posts=True), requires(Permission.SIGNED_IN, posts=True)


def enrolling(view: View) -> View:
    return open_before_enrolment(signed_in(view))


_factor = profile.changes_second_factor
_add_app = _factor(apps.ActivateTOTPView.as_view(form_class=ActivateAppForm))
_remove_app = _factor(atomic(apps.deactivate_totp))
_add_passkey = _factor(atomic(passkeys.add_webauthn))
_remove_passkey = _factor(atomic(passkeys.RemoveWebAuthnView.as_view(success_url=reverse_lazy("mfa_index"))))
_replace_codes = _factor(codes.generate_recovery_codes)

# Only these of django-allauth's pages exist: there is no sign-up, no reset by mail and no linking of accounts.
# `atomic` commits a change with its audit event where the library does not.
_own = [
    path("", profile.AccountView.as_view(), name="your-account"),
    path("login/", anyone(allauth.login), name="account_login"),
    path("login/second-factor/", anyone(factors.authenticate), name="mfa_authenticate"),
    path("login/passkey/", anyone(passkeys.login_webauthn), name="mfa_login_webauthn"),
    path("logout/", anyone(allauth.logout), name="account_logout"),
    path("logout/elsewhere/", profile.SignOutElsewhereView.as_view(), name="sign-out-elsewhere"),
    path("inactive/", requires(Permission.ANYONE)(allauth.account_inactive), name="account_inactive"),
    path("password/", profile.change_password, name="account_change_password"),
    path("password/<str:token>/", links.ChoosePasswordView.as_view(), name="choose-password"),
    path("reauthenticate/", enrolling(allauth.reauthenticate), name="account_reauthenticate"),
    path("reauthenticate/code/", signed_in(factors.reauthenticate), name="mfa_reauthenticate"),
    path(
        "reauthenticate/passkey/",
        signed_in(passkeys.reauthenticate_webauthn),
        name="mfa_reauthenticate_webauthn",
    ),
    path("reauthenticate/sso/", open_before_enrolment(profile.sso_confirm), name="sso-confirm"),
    path("security/", open_before_enrolment(requires(Permission.SIGNED_IN)(factors.index)), name="mfa_index"),
    path("security/app/", enrolling(_add_app), name="mfa_activate_totp"),
    path("security/app/remove/", signed_in(_remove_app), name="mfa_deactivate_totp"),
    path("security/passkeys/add/", enrolling(_add_passkey), name="mfa_add_webauthn"),
    path("security/passkeys/<int:pk>/remove/", signed_in(_remove_passkey), name="mfa_remove_webauthn"),
    path(
        "security/codes/",
        requires(Permission.SIGNED_IN)(profile.RecoveryCodesView.as_view()),
        name="mfa_view_recovery_codes",
    ),
    path("security/codes/new/", signed_in(_replace_codes), name="mfa_generate_recovery_codes"),
    path("sso/", profile.sso_sign_in, name="sso"),
    path("sso/callback/", profile.sso_callback, {"provider_id": "sso"}, name="openid_connect_callback"),
]

urlpatterns = [
    path("accounts/", include(_own)),
    path("join/<str:token>/", links.JoinView.as_view(), name="join"),
    path("people/", admin.PeopleView.as_view(), name="people"),
    path("people/invite/", admin.InviteView.as_view(), name="invite"),
    path(
        "people/invitations/<int:pk>/revoke/", admin.RevokeInvitationView.as_view(), name="revoke-invitation"
    ),
    path("people/<int:pk>/", admin.PersonView.as_view(), name="person"),
    path("people/<int:pk>/sign-out/", admin.EndSessionsView.as_view(), name="end-sessions"),
    path("api-keys/", admin.KeysView.as_view(), name="api-keys"),
    path("api-keys/new/", admin.NewKeyView.as_view(), name="new-api-key"),
    path("api-keys/<int:pk>/revoke/", admin.RevokeKeyView.as_view(), name="revoke-api-key"),
    path("settings/", admin.SettingsView.as_view(), name="settings"),
]
