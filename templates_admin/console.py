"""The template pages' menu items, search results and banners."""

import re
from collections.abc import Iterator

from django.db.models import Q
from django.urls import reverse

from notifications.content.models import Revision, Template
from notifications.content.shared import selectors as shared
from notifications.core import banners, navigation, search
from notifications.core.banners import Banner
from notifications.core.navigation import MenuItem, Section
from notifications.core.permissions import Permission
from notifications.core.search import MOST_OF_A_KIND, Hit
from templates_admin import onboarding, status, wording_search

# Addresses, phone numbers and ids are not looked for in wording.
_WORDS = re.compile(r"(?![0-9a-f-]{32})(?=.*[^\W\d_])[^@]{2,150}")
_LIBRARY = ("/shared-wording/", "/house-rules/", "/translations/")

navigation.register(
    MenuItem(Section.WATCH, "Getting started", "getting-started", place=0, wanted=onboarding.is_unfinished),
    MenuItem(Section.WRITE, "Templates", "templates", place=1, also_under=_LIBRARY),
    MenuItem(Section.WRITE, "Approvals", "approvals", place=2),
    MenuItem(Section.WRITE, "My addresses", "own-addresses", place=4),
)


@search.register
def templates(text: str) -> Iterator[Hit]:
    key, _, number = text.lower().partition("@")
    if (
        number.isdecimal()
        and len(number) < 10
        and (revision := Revision.objects.filter(template__key=key, number=int(number)).first())
    ):
        yield Hit("Revision", revision.title, reverse("revision", args=[key, int(number)]))
    listed = Template.objects.filter(built_in=False)
    similar = listed.filter(Q(key__icontains=text) | Q(name__icontains=text)).order_by("key")
    for template in listed.filter(key=text.lower()) or similar[:MOST_OF_A_KIND]:
        yield Hit("Template", template.name, reverse("template", args=[template.key]), template.key)
    if version := shared.versions_of(text.lower()).first():
        yield Hit(version.wording.kind.capitalize(), version.key, reverse("shared", args=[version.key]))
    if _WORDS.fullmatch(text) and not listed.filter(key=text).exists():
        yield from _passages(text)


def _passages(words: str) -> Iterator[Hit]:
    """The first in each wording. A clause is listed once, and not for each template that holds it."""
    matches = wording_search.find(words)
    first: dict[str, wording_search.Match] = {}
    for match in matches:
        if not (match.template_id and match.is_in_shared):
            first.setdefault(match.url, match)
    for match in list(first.values())[:MOST_OF_A_KIND]:
        yield Hit("Wording", f"{match.name}: {match.version}", match.url, f"{match.where}: {match.passage}")
    if matches:
        # The words are wording, so they may stand in a URL.
        yield Hit("Wording", "Every template with these words", reverse("templates", query={"words": words}))


@banners.register
def warnings() -> Iterator[Banner]:
    rows = list(status.flagged_templates().values_list("name", "rendering_changed", "held_back_id"))
    if changed := [name for name, is_changed, _ in rows if is_changed]:
        yield _banner(f"An upgrade has changed how the approved wording of {_named(changed)} is rendered.")
    if held := [name for name, _, held_back_id in rows if held_back_id]:
        yield _banner(f"A scheduled release of {_named(held)} was held back.", is_alert=True)


def _named(names: list[str]) -> str:
    return f"“{names[0]}”" if len(names) == 1 else f"{len(names):,} templates"


def _banner(text: str, *, is_alert: bool = False) -> Banner:
    return Banner(text, reverse("approvals"), "Go to Approvals", is_alert, Permission.APPROVE_TEMPLATES)
