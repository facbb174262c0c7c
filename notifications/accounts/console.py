"""The menu items and banner for accounts."""

from notifications.accounts import api_keys
from notifications.core import banners, navigation
from notifications.core.navigation import MenuItem, Section

navigation.register(
    MenuItem(Section.SET_UP, "People", "people", place=1),
    MenuItem(Section.SET_UP, "API keys", "api-keys", place=2),
    MenuItem(Section.SET_UP, "Settings", "settings", place=4),
)
banners.register(api_keys.expiry_warnings)
