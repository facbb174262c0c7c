"""The filters and rows of a list of notices, wherever one is shown."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms

from notifications.content import naming
from notifications.core.addresses import mask
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Status
from notifications.core.forms import choice_filter
from notifications.core.ids import parse_id
from notifications.core.labels import STATUSES, Word
from notifications.ledger import models, selectors
from notifications.ledger.figures import FigureFilter
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import Told
from notifications.ledger.rules.records import Notice
from notifications.ledger.timeline import labels


class Filters(FigureFilter):
    status = choice_filter("Status", [(status, word.label) for status, word in STATUSES.items()])
    template = choice_filter("Template", naming.template_choices)
    match = forms.CharField(required=False, max_length=700, widget=forms.HiddenInput)

    field_order = ["status", "template", "channel"]

    def notices(self) -> Any:
        if not self.is_valid():
            return models.Notice.objects.none()
        notices = selectors.filtered(**{name: self.cleaned_data[name] for name in self.field_order})
        if match := self.cleaned_data["match"]:
            notices = notices.filter(
                selectors.with_keys([key for part in match.split(".") if (key := parse_id(part))])
            )
        return self.within_dates(self.narrowed(notices))


@dataclass(frozen=True)
class Row:
    notice: Notice
    revision: str
    recipient: str
    channel: str

    @property
    def under_way(self) -> str:
        return under_way(self.notice)

    @property
    def told(self) -> Word | None:
        return told_beside_status(self.notice)


def told_beside_status(notice: Notice) -> Word | None:
    """Whether the person was told, where the notice's own status does not say so."""
    told = duties.told(notice)
    if told == Told.DELIVERED:
        return None if notice.delivered else labels.TOLD_BY_ANOTHER
    return labels.TOLD[told] if notice.duty or told in (Told.ATTESTED, Told.INCOMPLETE) else None


def under_way(notice: Notice) -> str:
    """The state of the attempt that a notice in progress has come to."""
    return status.current_attempt(notice).state if notice.status == Status.PENDING else ""


def rows_for(notice_ids: list[UUID]) -> list[Row]:
    """What a list shows of each notice, in the order given. One that has been purged is left out."""
    notices, plaintexts = read_notices(set(notice_ids)), decrypt_records(set(notice_ids))
    titles = naming.titles(notice.revision_id for notice in notices.values())
    rows = []
    for notice in (notices[notice_id] for notice_id in notice_ids if notice_id in notices):
        channel = status.current_attempt(notice).channel
        recipient = (
            mask(plaintexts[notice.id].metadata["to"][channel]) if notice.id in plaintexts else "Erased"
        )
        rows.append(Row(notice, titles[notice.revision_id], recipient, channel))
    return rows
