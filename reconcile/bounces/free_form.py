"""The addresses that a bounce names in prose, and the passage about each."""

import re
from dataclasses import dataclass, field

from reconcile.bounces.findings import MAX_RECIPIENTS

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
