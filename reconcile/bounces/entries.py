"""A report's entries, each joined to the prose about it."""

import re
from dataclasses import replace

from reconcile.bounces.causes import explain
from reconcile.bounces.findings import MAX_RECIPIENTS, Recipient
from reconcile.bounces.free_form import Passage, addresses_in, forwarded_from, passages
from reconcile.bounces.mime import Mail

# Sendmail and Domino put the cause here. Others repeat the original's subject, which may say anything.
_CAUSE_IN_SUBJECT = re.compile(r"(?:returned mail|delivery failure): (.*(?:unknown|not listed in).*)")


def entries_in_prose(mail: Mail, text: str) -> list[Recipient]:
    """At least one, which has no address if the report names none or hides a forwarding target."""
    named = [passage.address for passage in _passages(mail, text).values()]
    if not named and (origin := forwarded_from(text)):
        return [Recipient("", origin)]
    listed = addresses_in(mail.header("x-failed-recipients"))[:MAX_RECIPIENTS]
    return [Recipient(address) for address in listed or named or [""]]


def explained(mail: Mail, text: str, entries: list[Recipient]) -> list[Recipient]:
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


def _traced(entry: Recipient, passage: Passage | None) -> Recipient:
    """The prose may show a forward that the fields leave out."""
    if passage and (origin := passage.forwarded_from):
        return replace(entry, final=passage.address, original=origin)
    return entry


def _with_shared_cause(entries: list[Recipient], found: list[Passage | None], text: str) -> list[Recipient]:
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
