"""The audit trail's menu item."""

from notifications.core import navigation
from notifications.core.navigation import MenuItem, Section

navigation.register(
    MenuItem(Section.COMPLIANCE, "Audit trail", "audit", place=1),
)
