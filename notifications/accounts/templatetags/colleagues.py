"""Tells a person whom to ask for what their own roles do not allow."""

from typing import Any

from django import template
from django.utils.text import get_text_list

from notifications.accounts.models import Person
from notifications.accounts.roles import PERMISSIONS, Role
from notifications.core.permissions import Permission

register = template.Library()

_MOST_NAMED = 5


def _names(roles: list[str]) -> str:
    people = Person.objects.filter(is_active=True, roles__overlap=roles).order_by("name")
    return get_text_list(list(people.values_list("name", flat=True)[:_MOST_NAMED]))


@register.inclusion_tag("accounts/ask_for_proof.html")
def whom_to_ask_for_proof() -> dict[str, Any]:
    return {
        "provers": _names([role for role, may in PERMISSIONS.items() if Permission.REVEAL in may]),
        "admins": _names([Role.ADMIN]),
    }
