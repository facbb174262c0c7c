"""The menu items and banner for accounts, and people's names on the audit trail."""

from collections.abc import Iterable

from notifications.accounts import api_keys
from notifications.accounts.models import Person
from notifications.core import banners, navigation
from notifications.core.audit.selectors import register_object_names
from notifications.core.navigation import MenuItem, Section

navigation.register(
    MenuItem(Section.SET_UP, "People", "people", place=1),
    MenuItem(Section.SET_UP, "API keys", "api-keys", place=2),
    MenuItem(Section.SET_UP, "Settings", "settings", place=4),
)
banners.register(api_keys.expiry_warnings)


def person_names(ids: Iterable[str]) -> dict[str, str]:
    people = Person.objects.filter(pk__in=[each for each in ids if each.isdecimal()])
    return {str(pk): name for pk, name in people.values_list("pk", "name")}


register_object_names("person", person_names)
