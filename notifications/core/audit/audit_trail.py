"""The sentences for look-ups, notes, commands and the trail's own export."""

from typing import Any

from notifications.core.audit.registry import KINDS, Name, ObjectKind, register_sentences
from notifications.core.audit.services import LOOKED_UP, Via

_LOOKUPS: dict[Any, str] = {
    Via.SEARCH: "searched for {object}",
    Via.PAGE: "opened the page of {object}",
    Via.PRIVACY: "looked up what is held on {object}",
    Via.SUPPRESSIONS: "looked up the suppressions of {object}",
    Via.NOTICES: "listed the notices of {object}",
    Via.AUDIT: "looked up the history of {object}",
    Via.COMMAND: "looked up {object}",
}

register_sentences(
    {
        LOOKED_UP: lambda detail: _LOOKUPS.get(detail.get("via"), "looked up {object}"),
        "note.revealed": "revealed a note on {object}",
        "audit.exported": lambda detail: (
            "exported the history of {object}" if detail.get("history") else "exported {object}"
        ),
    },
    are_looks=True,
)
register_sentences({"command.run": "ran {object}[ on {machine}]"})
KINDS.register("command", ObjectKind("“{}”"))
KINDS.register("list", ObjectKind("the list of {}", lambda ids: {"audit": Name("the audit trail")}))
