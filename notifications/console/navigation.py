"""The menu, gathered from the `navigation` list of each module in `settings.PAGES`."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from notifications.console.access import may_follow


@dataclass(frozen=True)
class Item:
    section: str
    label: str
    url_name: str

    @property
    def url(self) -> str:
        return reverse(self.url_name)


@cache
def _items() -> list[Item]:
    items = [item for module in settings.PAGES for item in getattr(import_module(module), "navigation", ())]
    sections = [item.section for item in items]
    return sorted(items, key=lambda item: sections.index(item.section))


def menu_for(request: HttpRequest) -> list[Item]:
    return [item for item in _items() if may_follow(request, item.url)]
