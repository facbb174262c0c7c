"""A test instance's accounts."""

import secrets
from typing import Any

from notifications.accounts import api_keys, services
from notifications.accounts.models import Instance
from notifications.accounts.roles import Role
from notifications.accounts.scopes import KeyScope
from notifications.core.audit import services as audit


def create_accounts() -> dict[str, Any]:
    """Mark the instance, and return the credentials of one account for each role and of an API key."""
    services.set_up(Instance(is_test=True), by=audit.COMMAND_LINE)
    users = {}
    for role in Role:
        credentials = {"username": f"{role}-{secrets.token_hex(2)}", "password": secrets.token_hex(9)}
        person = services.create_person(name=f"Demo {role}", roles=[role], invited_by=None, **credentials)
        audit.record(
            audit.COMMAND_LINE, [audit.Entry("person.joined", "person", person.pk, {"roles": [role]})]
        )
        users[role.value] = credentials
    key = api_keys.issue_key(name="Demo program", scopes=KeyScope.values, by=audit.COMMAND_LINE)
    return {"api_key": key, "users": users}
