"""Looks for what an erasure leaves of a person. The console and the command both show this."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Max

from notifications.accounts.models import Instance, Person
from notifications.content.models import Draft, DraftVersion, Revision, Template
from notifications.core import times
from notifications.core.audit.models import AuditEvent
from notifications.core.notes.selectors import clear_notes
from notifications.ledger.models import Attempt
from notifications.recipients.coverage import ERASED, Coverage, counted
from notifications.recipients.exports import EXPORTED
from notifications.recipients.links import Links
from notifications.recipients.mentions import ID_RULE, MentionFinder
from notifications.recipients.stores import STORES

_EARLIER = "Backups, exports and providers' copies, which erasure cannot reach"


@dataclass(frozen=True)
class Remainder:
    # It names nobody, since a job's summary is stored in clear.
    title: str
    lines: list[str]


def find(coverage: Coverage, *, is_done: bool) -> list[Remainder]:
    """What remains after the erasure, or what would. Only what there is of each kind is listed."""
    links, finder = Links(coverage), MentionFinder(coverage)
    kinds = {
        "Not erased, since it came later or was left out": _unerased(coverage) if is_done else (),
        "Linked, and not covered": links.lines(only_readable=True),
        "Mentions under a legal hold": _held(coverage) if is_done else (),
        "Mentions in text that erasure cannot change": dict.fromkeys(
            place for place, text in _lasting_texts() if finder.is_in(text.encode())
        ),
        "Keyed hashes of their addresses and ids": _hashes(coverage),
        _EARLIER: _copies(coverage),
        "Whatever was not searched for": _not_searched(coverage, links, finder),
    }
    found = [Remainder(title, list(lines)) for title, lines in kinds.items()]
    return [each for each in found if each.lines]


def _unerased(coverage: Coverage) -> Iterator[str]:
    if readable := coverage.contents.readable():
        yield str(readable)


def _held(coverage: Coverage) -> Iterator[str]:
    event = coverage.last_event(ERASED)
    if event and (number := event.detail.get("kept_under_hold")):
        yield f"Notes and rows on something held: {number:,}. Erase again once that hold is released."


def _lasting_texts() -> Iterator[tuple[str, str]]:
    for note in clear_notes():
        yield f"{note.place}, which version 0.1.0 sealed in clear", note.text
    for key, name in Template.objects.order_by("key").values_list("key", "name"):
        yield f"The name of the template {key}", name
    revisions = Revision.objects.order_by("template__key", "number")
    for key, number, text in revisions.values_list("template__key", "number", "document_json").iterator():
        yield f"The wording or samples of {key}@{number}, which is sealed", text
    for key, text in Draft.objects.values_list("template__key", "document_json").iterator():
        yield f"The wording or samples of the draft of {key}, which an author can change", text
    versions = DraftVersion.objects.distinct("template_id", "hash")
    for key, text in versions.values_list("template__key", "document_json").iterator():
        yield f"Saved versions of the drafts of {key}", text
    for store in STORES.values():
        yield from store.lasting_texts()
    yield "The allow-list in the settings", "\n".join(Instance.current().allowed_recipients)
    for person in Person.objects.order_by("pk"):
        yield f"The account of {person.actor.name}", f"{person.username}\n{person.email}"


def _hashes(coverage: Coverage) -> Iterator[str]:
    if notices := len(coverage.notice_ids):
        yield f"On {counted(notices, 'notice')}, with what happened and when, until retention removes the record"
    # An erased row can no longer be found, so the request counted them.
    if rows := max([len(coverage.rows), *(detail.get("rows", 0) for _, detail in coverage.earlier_requests)]):
        yield f"On {counted(rows, 'mailing row')}, so that the mailing's totals still hold"
    lifts = list(coverage.suppressions.values_list("lifted_at", flat=True))
    if lifts:
        yield f"On {counted(len(lifts), 'suppression')}. Still blocking: {lifts.count(None):,}"
    yield "On the audit trail, which records the erasure"


def _copies(coverage: Coverage) -> Iterator[str]:
    events = AuditEvent.objects.order_by()
    about = [*map(str, coverage.keys), *map(str, coverage.notice_ids)]
    exports = events.filter(object_id__in=about, action__in=(EXPORTED, "evidence.exported"))
    if last_export := exports.aggregate(last=Max("at"))["last"]:
        yield f"Exports or evidence packs with their data, the last made {times.format_time(last_export)}"
    if coverage.contents:
        yield "Any export of a list, a mailing or the audit trail that showed them"
    backups = events.filter(action="backup.made").aggregate(number=Count("id"), last=Max("at"))
    if backups["number"]:
        yield f"{counted(backups['number'], 'backup')}, the last made {times.format_time(backups['last'])}"
    else:
        yield "No backup is on record. Any that you made in another way keeps what it had"
    attempts = Attempt.objects.filter(notice__in=coverage.notices, sent_at__isnull=False)
    if providers := sorted(filter(None, attempts.values_list("provider", flat=True).distinct())):
        yield f"What was sent through the provider “{'”, “'.join(providers)}”"


def _not_searched(coverage: Coverage, links: Links, finder: MentionFinder) -> Iterator[str]:
    labels = coverage.labels(finder.ids_passed_over)
    for each in coverage.recipients:
        if each.key in labels and (each.is_id or "id_length" in finder.to_remember(each.key)):
            yield f"Mentions of the id, which could be another word or number ({labels[each.key]}). {ID_RULE}"
        elif each.key in labels:
            yield f"Mentions of the id, since no notice or mailing has it ({labels[each.key]})"
    if links.reasons:
        yield "Mentions of the ids and addresses that are linked or were left out"
    yield "Their name or postal address anywhere, and anything in attachments or in other people's notices and rows"
