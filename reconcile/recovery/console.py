"""Recovery's menu item and banner."""

from notifications.core import banners, navigation
from notifications.core.navigation import MenuItem, Section
from reconcile.recovery import selectors

navigation.register(
    MenuItem(Section.DELIVERY, "Recovery", "recovery", place=4),
)
banners.register(selectors.warnings)
