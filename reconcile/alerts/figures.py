"""A count and the link to its list. The count is made by the list's own filters, so the two cannot differ."""

from typing import NamedTuple

from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.ledger.filters import NoticeFilter
from reconcile.review.filters import CaseFilter


class LinkedCount(NamedTuple):
    total: int
    path: str

    def of(self, noun: str) -> str:
        """As in "3 cases"."""
        return f"{self.total:,} {noun}{pluralize(self.total)}"


def cases(**query: str) -> LinkedCount:
    return LinkedCount(CaseFilter(query).qs.count(), reverse("review", query=query))


def notices(**query: str) -> LinkedCount:
    return LinkedCount(NoticeFilter(query).qs.count(), reverse("notices", query=query))
