"""What is linked to the recipients of an erasure, an export or a hold, and is not covered by it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet

from notifications.core import sql
from notifications.evidence.models import Hold, Keyed
from notifications.ledger.models import Notice
from notifications.ledger.recipients import Recipient
from notifications.recipients.coverage import Contents, Coverage, still_readable
from notifications.recipients.stores import STORES

MOST_LISTED = 20
_HELD = ", under a legal hold"


@dataclass(frozen=True)
class LinkedRecipient:
    key: UUID
    label: str
    why: str
    # What can be read under it and is not covered.
    contents: Contents
    is_held: bool

    def __str__(self) -> str:
        more = str(self.contents) if self.contents else "nothing more"
        return f"{self.label} ({self.why}): {more}{_HELD if self.is_held else ''}"


@dataclass(frozen=True)
class ListedNotice:
    notice: Notice
    # Masked.
    to: str
    recipient_id: str
    is_covered: bool
    is_held: bool

    def __str__(self) -> str:
        return f"Notice {self.notice.id} to {self.to}{_HELD if self.is_held else ''}"


def list_notices(coverage: Coverage, ids: Iterable[UUID]) -> list[ListedNotice]:
    notices = list(Notice.objects.filter(id__in=list(ids)).select_related("template").order_by("-id"))
    labels = coverage.labels(
        key for n in notices for key in (n.recipient_id_key, n.email_key, n.sms_key) if key
    )
    held = set[UUID]().union(*Hold.objects.covering([notice.id for notice in notices]).values())
    return [
        ListedNotice(
            notice,
            ", ".join(labels[key] for key in (notice.email_key, notice.sms_key) if key),
            labels[notice.recipient_id_key] if notice.recipient_id_key else "",
            notice.id in coverage.contents.notices,
            notice.id in held,
        )
        for notice in notices
    ]


class Links:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage

    @cached_property
    def _of_the_same_duties(self) -> QuerySet[Notice]:
        duties = self._coverage.notices.exclude(duty_id=None).values_list("duty_id", flat=True)
        members = Notice.objects.filter(duty_id__in=sql.among(filter(None, duties))).values_list(
            "id", flat=True
        )
        return Notice.objects.filter(id__in=sql.among(set(members) - self._coverage.contents.notices))

    @cached_property
    def notice_ids(self) -> list[UUID]:
        """Corrections, copies and reissues of what is covered, and the notices left out, if they can be read."""
        coverage = self._coverage
        left_out = set(coverage.whole.notice_ids) - coverage.contents.notices
        return sorted(still_readable(left_out.union(self._of_the_same_duties.values_list("id", flat=True))))

    @cached_property
    def notices(self) -> list[ListedNotice]:
        return list_notices(self._coverage, self.notice_ids[-MOST_LISTED:])

    @cached_property
    def reasons(self) -> dict[UUID, str]:
        """Why each id or address is linked. Beyond `MOST_LISTED` of a kind, it has only a few."""
        coverage, most = self._coverage, MOST_LISTED + 1
        found = [(key, "left out") for key in coverage.whole.keys]
        for each in coverage.recipients:
            found += [(key, "another id uses it too") for key in sorted(each.shared_keys & each.used_keys)]
            why = "shares an address" if each.is_id else "used with this address"
            found += [(other.key, why) for other in each.linked_ids(most)]
            found += [(other.key, "on the same notices") for other in each.linked_addresses(most)]
        for row in Keyed.read(self._of_the_same_duties.order_by("id")[:most]):
            keys = filter(None, (row.recipient_id_key, *row.address_keys))
            found += [(key, "on a corrected notice, or the one that it corrects") for key in keys]
        for store in STORES.values():
            found += [(key, "on their rows in a mailing") for key in sorted(store.linked_keys(coverage))]
        reasons: dict[UUID, str] = {}
        covered = set(coverage.keys)
        for key, why in found:
            if key not in covered:
                reasons.setdefault(key, why)
        return reasons

    @cached_property
    def recipients(self) -> list[LinkedRecipient]:
        keys = list(self.reasons)[:MOST_LISTED]
        labels, listed = self._coverage.labels(keys), []
        for key in keys:
            theirs = Coverage((Recipient(key),))
            rest = theirs.contents.without(self._coverage.contents.ids).readable()
            listed.append(LinkedRecipient(key, labels[key], self.reasons[key], rest, bool(theirs.holds())))
        return listed

    @property
    def unlisted(self) -> list[str]:
        """Sentences for what is linked beyond the lists."""
        notices = len(self.notice_ids) - MOST_LISTED
        return [
            *(["More ids or addresses than are listed here"] if len(self.reasons) > MOST_LISTED else []),
            *([f"Older notices: {notices:,}"] if notices > 0 else []),
        ]

    def lines(self, *, only_readable: bool = False) -> list[str]:
        listed = [each for each in self.recipients if each.contents or not only_readable]
        return [*map(str, listed), *map(str, self.notices), *self.unlisted]
