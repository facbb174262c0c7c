"""The menu items and banner for evidence."""

from notifications.core import banners, navigation
from notifications.core.navigation import MenuItem, Section
from notifications.evidence.verification import results

navigation.register(
    MenuItem(Section.COMPLIANCE, "Integrity", "integrity", place=2),
    MenuItem(Section.COMPLIANCE, "Check a pack", "check-pack", place=3),
)
banners.register(results.warnings)
