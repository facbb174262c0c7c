from notifications.accounts.models import ApiKey
from tests.forms.support import Scenario, scenario


@scenario("new-api-key")
def new_key(world):
    return Scenario(
        "admin", "/api-keys/new/", "Create key", {"name": "Billing"}, never_stale="It adds a key."
    )


@scenario("revoke-api-key")
def revoke_key(world):
    return Scenario("admin", f"/api-keys/{ApiKey.objects.first().pk}/revoke/", "Revoke key")


@scenario("person")
def change_access(world):
    return Scenario("admin", f"/people/{world.person('support').pk}/", "Save", {"is_active": False})


@scenario("export-audit")
def export_audit(world):
    return Scenario("admin", "/audit/", "Export CSV")
