"""Legal holds, erasures and exports of personal data on the audit trail."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import Q

from notifications.core.audit.registry import (
    KINDS,
    RELATED,
    Name,
    ObjectKind,
    RelatedEvents,
    events_on,
    names_of,
    register_sentences,
    uuids,
)
from notifications.evidence.models import Hold
from notifications.ledger import history

register_sentences(
    {
        "hold.placed": lambda detail: (
            "placed a legal hold on everything"
            if (scope := detail.get("scope")) == Hold.Scope.EVERYTHING
            else f"placed a legal hold on {{on:{scope}}}"
        ),
        "hold.released": "released {object}",
        "erasure.requested": "asked for the erasure of {object}",
        "erasure.refused": "was refused the erasure of {object}, because of a legal hold",
        "recipient.erased": "completed the erasure of {object}",
        "note.blanked": "blanked an erased person's details in a note on {object}",
    }
)
register_sentences({"recipient.exported": "exported what is held on {object}"}, are_looks=True)


def _holds(ids: Collection[str]) -> dict[UUID, Name]:
    holds = list(Hold.objects.filter(pk__in=uuids(ids)).exclude(scope=Hold.Scope.EVERYTHING))
    targets = defaultdict(set)
    for hold in holds:
        targets[hold.scope].add(hold.target)
    names = {scope: names_of(scope, keys) for scope, keys in targets.items()}
    return {hold.id: Name(f"the legal hold on {names[hold.scope][hold.target].text}") for hold in holds}


def _of_holds_on(targets: Iterable[object]) -> list[Q]:
    wanted = set(map(str, targets))
    # There are few holds, and there may be many targets.
    return [
        events_on("hold", (pk for pk, target in Hold.objects.values_list("pk", "target") if target in wanted))
    ]


KINDS.register("hold", ObjectKind("the legal hold on everything", _holds))
RELATED.register("template's holds", RelatedEvents("template", lambda key: _of_holds_on([key])))
history.PARTS.register("holds", lambda subject: _of_holds_on([*subject.keys, *subject.notice_ids]))
