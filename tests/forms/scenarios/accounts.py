from notifications.accounts import services
from notifications.accounts.models import ApiKey
from tests.forms.support import Scenario, scenario

PASSWORD = "a long enough phrase"


@scenario("join")
def join(world):
    token = services.invite(name="New Person", roles=["support"], by=None)
    return Scenario(None, f"/join/{token}/", "Create account", {"username": "new", "password": PASSWORD})


@scenario("choose-password")
def choose_password(world):
    token = services.recover(world.person("support").username, password=True, second_factor=False)
    return Scenario(None, f"/accounts/password/{token}/", "Set password", {"password": PASSWORD})


@scenario("your-account")
def choose_zone(world):
    return Scenario("support", "/accounts/", "Save", {"time_zone": "Europe/Berlin"})


@scenario("sign-out-elsewhere")
def sign_out_elsewhere(world):
    why = "It ends whichever sessions there are."
    return Scenario("support", "/accounts/security/", "End my other sessions", never_stale=why)


@scenario("invite")
def invite(world):
    fields = {"name": "New Person", "roles": ["support"]}
    return Scenario("admin", "/people/invite/", "Create invitation", fields, never_stale="It adds a link.")


@scenario("revoke-invitation")
def revoke_invitation(world):
    services.invite(name="New Person", roles=["support"], by=None)
    return Scenario("admin", "/people/", "Revoke")


@scenario("person")
def change_access(world):
    return Scenario("admin", f"/people/{world.person('support').pk}/", "Save", {"is_active": False})


@scenario("end-sessions")
def end_sessions(world):
    page = f"/people/{world.person('support').pk}/"
    return Scenario("admin", page, "End their sessions", never_stale="It ends whichever sessions there are.")


@scenario("new-api-key")
def new_key(world):
    return Scenario(
        "admin", "/api-keys/new/", "Create key", {"name": "Billing"}, never_stale="It adds a key."
    )


@scenario("revoke-api-key")
def revoke_key(world):
    return Scenario("admin", f"/api-keys/{ApiKey.objects.first().pk}/revoke/", "Revoke key")


@scenario("settings")
def change_settings(world):
    return Scenario("admin", "/settings/", "Save", {"time_zone": "Europe/Berlin"})


@scenario("search-audit")
def search_audit(world):
    return Scenario("admin", "/audit/", "Find the history", {"sought": "security-alert"})


@scenario("export-audit")
def export_audit(world):
    return Scenario("admin", "/audit/", "Export CSV")


@scenario("search")
def search(world):
    return Scenario("support", "/statuses/", "Search", {"sought": "payout-hold"})
