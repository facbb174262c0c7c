"""Finds the addresses that a bounce names in prose, and joins each entry to the passage about it."""

import re
from dataclasses import dataclass, field, replace

from reconcile.bounces.causes import explain
from reconcile.bounces.mime import Mail
from reconcile.bounces.reports import MAX_RECIPIENTS, RecipientEntry

_ADDRESS = r"[\w.+=%-][\w.+=%'-]{0,79}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}"
_ANY_ADDRESS = re.compile(rf"(?<![\w.+=%-]){_ADDRESS}")
_LEADING = re.compile(
    rf"""[\s>*<"'-]{{0,20}}(?:[45]\d\d[ :-]{{1,2}}(?:[45]\.\d\.\d{{1,3}} )?<?)?({_ADDRESS})"""
)
_INTRODUCED = re.compile(
    r"(?i)\b(?:recipients?(?: address)?|rcpt to|(?:un)?deliver\w{0,4}(?: \w{1,9}){0,2} to|(?:message|mail) to"
    rf"|addressed to|user(?:id)?|mailbox|attempts|address|error-for)[\s:<\"'(\[]{{1,6}}(?:smtp:)?({_ADDRESS})"
)
_FORWARDED_FROM = re.compile(
    rf"(?i)(?:generated|expanded|forwarded|redirected)\s{{1,9}}from[\s:<]{{1,9}}({_ADDRESS})"
)
_NOT_A_RECIPIENT = re.compile(r"(?i)assistance|contact|please send|sender|mail from|message-id")


@dataclass(repr=False)
class Passage:
    address: str
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def forwarded_from(self) -> str:
        return forwarded_from(self.text)


def forwarded_from(text: str) -> str:
    """The address at the start of a chain of aliases, which servers name last."""
    origins: list[str] = _FORWARDED_FROM.findall(text)
    return origins[-1] if origins else ""


def addresses_in(text: str) -> list[str]:
    return _ANY_ADDRESS.findall(text)


def passages(text: str, ignored: set[str]) -> dict[str, Passage]:
    """By lower-case address. A passage runs from a line that names one to a line that names another."""
    found: dict[str, Passage] = {}
    ignored = ignored | {origin.lower() for origin in _FORWARDED_FROM.findall(text)}
    current: list[str] = []
    unclaimed: list[str] = []
    for line in text.split("\n"):
        address = _named(line)
        if address and address.lower() not in ignored and len(found) < MAX_RECIPIENTS:
            current = found.setdefault(address.lower(), Passage(address)).lines
            current += unclaimed
            unclaimed = []
        # Sendmail's transcript names a recipient only after the exchange about them.
        elif "while talking to" in line.lower():
            current = unclaimed = []
        current.append(line)
    return found


def _named(line: str) -> str:
    if "@" not in line:
        return ""
    if leading := _LEADING.match(line):
        return leading[1]
    introduced = _INTRODUCED.search(line)
    return introduced[1] if introduced and not _NOT_A_RECIPIENT.search(line[: introduced.start(1)]) else ""


# Sendmail and Domino put the cause here. Others repeat the original's subject, which may say anything.
_CAUSE_IN_SUBJECT = re.compile(r"(?:returned mail|delivery failure): (.*(?:unknown|not listed in).*)")


def entries_in_prose(mail: Mail, text: str) -> list[RecipientEntry]:
    """At least one, which has no address if the report names none or hides a forwarding target."""
    named = [passage.address for passage in _passages(mail, text).values()]
    if not named and (origin := forwarded_from(text)):
        return [RecipientEntry("", origin)]
    listed = addresses_in(mail.header("x-failed-recipients"))[:MAX_RECIPIENTS]
    return [RecipientEntry(address) for address in listed or named or [""]]


def explained(mail: Mail, text: str, entries: list[RecipientEntry]) -> list[RecipientEntry]:
    by_address = _passages(mail, text)
    by_origin = {origin.lower(): each for each in by_address.values() if (origin := each.forwarded_from)}
    paired = [(entry, (by_origin | by_address).get(entry.final.lower())) for entry in entries]
    if len(paired) == 1:
        cause = _CAUSE_IN_SUBJECT.match(mail.header("subject"))
        return [explain(_traced(*paired[0]), f"{text}\n\n{cause[1]}" if cause else text)]
    return _with_shared_cause(
        [explain(_traced(entry, passage), passage.text if passage else "") for entry, passage in paired],
        [passage for _, passage in paired],
        text,
    )


def _passages(mail: Mail, text: str) -> dict[str, Passage]:
    """A report also names its own sender and ours, and neither is a recipient."""
    return passages(text, set(addresses_in(f"{mail.header('from')} {mail.header('to')}")))


def _traced(entry: RecipientEntry, passage: Passage | None) -> RecipientEntry:
    """The prose may show a forward that the fields leave out."""
    if passage and (origin := passage.forwarded_from):
        return replace(entry, final=passage.address, original=origin)
    return entry


def _with_shared_cause(
    entries: list[RecipientEntry], found: list[Passage | None], text: str
) -> list[RecipientEntry]:
    """Some reports give one cause, before or after a bare list of addresses."""
    bare_list = all(passage and len(passage.text.split()) <= 2 for passage in found[:-1])
    # The passage about a list's last address runs on into whatever follows the list.
    has_own_cause = any(
        entry.diagnostic or entry.status for entry in (entries[:-1] if bare_list else entries)
    )
    if has_own_cause or len({entry.action for entry in entries}) > 1:
        return entries
    shared = explain(entries[-1], text)
    return [replace(shared, final=entry.final, original=entry.original) for entry in entries]
