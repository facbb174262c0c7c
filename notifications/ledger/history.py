"""Finds the audit events about a recipient or a notice. Higher apps add theirs in their `audit_trail.py`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.content.models import Revision
from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import events_on, look_actions
from notifications.core.audit.sentences import DescribedEvent, describe
from notifications.core.batches import first_rows
from notifications.core.registry import Registry
from notifications.ledger.models import Notice
from notifications.ledger.recipients import Recipient
from notifications.ledger.revisions import withdrawal
from notifications.suppression.audit_trail import events_about
from notifications.suppression.models import Suppression

_KEYS = ("recipient_id_key", "email_key", "sms_key")
_COLUMNS = ("id", "revision_id", "mailing_id", "replaces_id", "actor_id", "is_test")
# The recipient's page must stay quick for someone with thousands of notices.
LOOKS_COVER_NOTICES = 500
# OFFSET keeps it one look into the index for each notice. Given thousands, PostgreSQL would read the whole trail.
_ON_NOTICES = """
    SELECT event.id FROM unnest(%s::uuid[]) notice (id), LATERAL
        (SELECT id FROM audit_auditevent WHERE object_id = notice.id::text OFFSET 0) event
"""


@dataclass(frozen=True)
class Subject:
    """The notices that a history is about, and their recipient if it is about one."""

    notices: QuerySet[Notice]
    recipient: Recipient | None = None

    @cached_property
    def rows(self) -> list[Any]:
        return list(self.notices.values_list(*_COLUMNS, *_KEYS, named=True))

    @cached_property
    def notice_ids(self) -> list[UUID]:
        return [row.id for row in self.rows]

    @cached_property
    def own_keys(self) -> set[UUID]:
        return self.recipient.keys if self.recipient else set()

    @cached_property
    def keys(self) -> set[UUID]:
        """Every key by which one of the notices can be looked up, held or erased."""
        return self.own_keys | {key for row in self.rows for name in _KEYS if (key := getattr(row, name))}


# Each condition must be one that an index of the audit trail serves.
PARTS = Registry[Callable[[Subject], Iterable[Q]]](
    "audit_trail", required=("holds", "removals", "mailings", "inbox")
)


def of_recipient(key: str) -> list[Q]:
    recipient = Recipient(UUID(key))
    return [_all_about(Subject(recipient.notices, recipient))]


@dataclass(frozen=True)
class Looks:
    rows: list[DescribedEvent]
    has_more: bool
    # How many of their notices were covered, if not all.
    newest_notices: int | None


def latest_looks(recipient: Recipient, most: int) -> Looks:
    """Who last looked this recipient up, or revealed or exported their data."""
    ids = Notice.objects.values_list("id", flat=True)
    newest = first_rows(ids, "-id", LOOKS_COVER_NOTICES + 1, any_of=recipient.conditions)
    subject = Subject(Notice.objects.filter(id__in=sql.among(newest[:LOOKS_COVER_NOTICES])), recipient)
    looks = AuditEvent.objects.filter(_all_about(subject), action__in=look_actions())
    events = list(looks.order_by("-id")[: most + 1])
    covered = LOOKS_COVER_NOTICES if len(newest) > LOOKS_COVER_NOTICES else None
    return Looks(describe(events[:most]), len(events) > most, covered)


def of_notice(pk: str) -> list[Q]:
    duty_id = Notice.objects.filter(id=pk).values_list("duty_id", flat=True).first()
    return [
        _all_about(Subject(Notice.objects.filter(Q(id=pk) | Q(duty_id=duty_id) if duty_id else Q(id=pk))))
    ]


def _all_about(subject: Subject) -> Q:
    """The ids are read first. With an order and a limit, PostgreSQL might walk the whole trail to find them."""
    conditions = [
        events_on("recipient", subject.keys if subject.recipient else ()),
        Q(action="revision.tested", detail__notice__in=[str(row.id) for row in subject.rows if row.is_test]),
        *_of_suppressions(subject),
        *_of_revisions(subject),
        *(condition for part in PARTS.values() for condition in part(subject)),
    ]
    others = AuditEvent.objects.filter(reduce(or_, conditions)).values_list("id", flat=True)
    return Q(id__in=sql.among([*(pk for (pk,) in sql.fetch(_ON_NOTICES, [subject.notice_ids])), *others]))


def _of_suppressions(subject: Subject) -> Iterator[Q]:
    """Those of their own addresses, and those that the notices caused."""
    caused = Q(recipient_key__in=subject.keys, notice_id__in=sql.among(subject.notice_ids))
    return events_about(Suppression.objects.filter(Q(recipient_key__in=subject.own_keys) | caused))


def _of_revisions(subject: Subject) -> Iterator[Q]:
    """The withdrawal of wording that the notices used, and the exports and reissues that included them."""
    withdrawn = Revision.objects.filter(
        pk__in={row.revision_id for row in subject.rows}, withdrawal__isnull=False
    )
    for revision in withdrawn.select_related("template", "withdrawal"):
        actions = ["revision.withdrawn"]
        if withdrawal.reached(revision).filter(id__in=sql.among(subject.notice_ids)).exists():
            actions.append("recipients.exported")
        of_revision = Q(object_id=revision.template.key, detail__revision=str(revision))
        yield of_revision & Q(action__in=actions)
        used = {row.id for row in subject.rows if row.revision_id == revision.pk}
        for row in (row for row in subject.rows if row.replaces_id in used):
            # A batch of reissues records its event straight after its notices.
            later = AuditEvent.objects.filter(
                of_revision, action="revision.reissued", actor_id=row.actor_id, id__gt=row.id
            )
            yield Q(id__in=[*later.order_by("id").values_list("id", flat=True)[:1]])
