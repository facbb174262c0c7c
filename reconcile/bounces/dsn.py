"""The per-recipient fields of a delivery status notification (RFC 3464), however loosely it is laid out."""

import re
from collections.abc import Iterator
from itertools import islice

from notifications.providers.classifier import status_code
from reconcile.bounces.reports import MAX_RECIPIENTS, RecipientEntry

_FIELD = re.compile(r"([A-Za-z][A-Za-z-]{1,40}) ?:(.*)")
# Exchange and PMDF may give the remote reply here instead.
_SUPPLEMENT = "x-supplementary-info"
_WANTED = ("final-recipient", "original-recipient", "action", "status", "diagnostic-code", _SUPPLEMENT)
_ACTIONS = dict.fromkeys(("failure", "error", "expired"), "failed") | {"delay": "delayed"}
_XTEXT = re.compile(r"\+(2B|3D|40)")


def report_entries(text: str) -> list[RecipientEntry]:
    blocks = (block for block in _blocks(text) if _names_someone(block) or {"action", "status"} <= set(block))
    return [_entry(block) for block in islice(blocks, MAX_RECIPIENTS)]


def _blocks(text: str) -> Iterator[dict[str, str]]:
    """A repeated field starts a block too, since some servers leave out the blank line."""
    block: dict[str, str] = {}
    name = ""
    for line in text.split("\n"):
        field = _FIELD.match(line)
        if field and ("-" in field[1] or field[1].lower() in _WANTED):
            name = field[1].lower()
            if name in block:
                yield block
                block = {}
            if name in _WANTED:
                block[name] = field[2]
        elif not line:
            name = ""
            if _names_someone(block) and "action" in block and "status" in block:
                yield block
                block = {}
        elif name in block and (name == "diagnostic-code" or line[0].isspace()):
            block[name] += f" {line}"
    yield block


def _names_someone(block: dict[str, str]) -> bool:
    return "final-recipient" in block or "original-recipient" in block


def _entry(block: dict[str, str]) -> RecipientEntry:
    original = _XTEXT.sub(lambda code: chr(int(code[1], 16)), _address(block.get("original-recipient", "")))
    action = block.get("action", "").strip().lower().partition(" ")[0]
    status = block.get("status", "")
    # Without a diagnostic, a comment on the status is the only explanation.
    diagnostic = block.get("diagnostic-code") or block.get(_SUPPLEMENT) or (status if "(" in status else "")
    return RecipientEntry(
        final=_address(block.get("final-recipient", "")) or original,
        original=original,
        action=_ACTIONS.get(action, action),
        status=status_code(status),
        diagnostic=" ".join(diagnostic.split()),
    )


def _address(value: str) -> str:
    """Without its type and any source route."""
    return value.rpartition(";")[2].rpartition(":")[2].strip(" \t<>")
