"""Pages a list by key, so that the millionth row costs what the first does. There is no total."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from notifications.core.batches import first_rows
from notifications.core.errors import Refused
from notifications.core.ids import parse_id

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    # The keys from which the neighbouring pages continue, or their numbers.
    before: UUID | int | None
    after: UUID | int | None


def _slice(
    rows: QuerySet[Any], key: UUID | None, size: int, *, descending: bool, any_of: Sequence[Q] = ()
) -> tuple[list[Any], bool]:
    if key:
        rows = rows.filter(id__lt=key) if descending else rows.filter(id__gt=key)
    found = first_rows(rows, "-id" if descending else "id", size + 1, any_of=any_of)
    return found[:size], len(found) > size


def page_of(
    rows: QuerySet[Any],
    request: HttpRequest,
    *,
    newest_first: bool = True,
    any_of: Sequence[Q] = (),
    size: int | None = None,
) -> Page:
    before, after = (parse_id(request.GET.get(name, "")) for name in ("before", "after"))
    found, more = _slice(
        rows, before or after, size or PAGE_SIZE, descending=newest_first != bool(before), any_of=any_of
    )
    if before:
        found.reverse()
    has_before, has_after = (more, True) if before else (bool(after), more)
    return Page(
        found, found[0].id if found and has_before else None, found[-1].id if found and has_after else None
    )


def api_page(rows: QuerySet[Any], cursor: str | None, limit: int) -> tuple[list[Any], str | None]:
    """The rows after the cursor, newest first, and the cursor for the next call."""
    key = parse_id(cursor) if cursor else None
    if cursor and not key:
        raise Refused("This is not the `next` of an earlier reply.", field="cursor")
    found, more = _slice(rows, key, limit, descending=True)
    return found, found[-1].id.hex if more else None
