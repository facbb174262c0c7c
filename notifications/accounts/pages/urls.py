from allauth.account import views as allauth
from django.urls import path

from notifications.accounts.pages import views
from notifications.console.access import Permission, requires
from notifications.console.navigation import Item

anyone, signed_in = requires(Permission.ANYONE), requires(Permission.SIGNED_IN)

urlpatterns = [
    path("accounts/login/", anyone(allauth.login), name="account_login"),
    path("accounts/logout/", anyone(allauth.logout), name="account_logout"),
    path("accounts/inactive/", anyone(allauth.account_inactive), name="account_inactive"),
    path("accounts/password/", signed_in(allauth.password_change), name="account_change_password"),
    path("join/<str:token>/", views.join, name="join"),
    path("people/", views.people, name="people"),
    path("people/invite/", views.invite, name="invite"),
    path("people/invitations/<int:pk>/revoke/", views.revoke_invitation, name="revoke-invitation"),
    path("people/<int:pk>/", views.person, name="person"),
    path("api-keys/", views.keys, name="api-keys"),
    path("api-keys/new/", views.new_key, name="new-api-key"),
    path("api-keys/<int:pk>/revoke/", views.revoke_key, name="revoke-api-key"),
    path("settings/", views.instance_settings, name="settings"),
]
navigation = [
    Item("Administration", "People", "people"),
    Item("Administration", "API keys", "api-keys"),
    Item("Administration", "Settings", "settings"),
]
