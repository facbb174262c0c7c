"""The menu. Apps register items in their `console.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from django.http import HttpRequest
from django.urls import resolve, reverse

from notifications.core.permissions import has


class Section(StrEnum):
    """What people come to do, the most frequent first."""

    WATCH = "Monitor"
    LOOK_UP = "Look up"
    WRITE = "Write and send"
    DELIVERY = "Delivery"
    COMPLIANCE = "Compliance"
    SET_UP = "Set up"


@dataclass(frozen=True)
class MenuItem:
    section: Section
    label: str
    url_name: str
    # Within its section.
    place: int
    # Asked at each page, and only for those who may follow the item.
    wanted: Callable[[], bool] = lambda: True
    # The starts of other paths under which the item is the current one.
    also_under: tuple[str, ...] = ()

    @cached_property
    def url(self) -> str:
        return reverse(self.url_name)

    @cached_property
    def permission(self) -> str:
        return str(resolve(self.url).func.permission)  # type: ignore[attr-defined]


_items: list[MenuItem] = []


def register(*items: MenuItem) -> None:
    _items.extend(items)
    _items.sort(key=lambda item: (list(Section).index(item.section), item.place))


def menu_for(request: HttpRequest) -> list[MenuItem]:
    return [item for item in _items if has(request, item.permission) and item.wanted()]
