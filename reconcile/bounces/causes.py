"""Finds why an entry failed. The refusing server's own reply counts for more than the text around it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from notifications.core.enums import Reason
from notifications.providers.classifier import Verdict, diagnose, failed_before_recipient, status_code
from reconcile.bounces.reports import MailKind, RecipientEntry

MAX_PARAGRAPHS = 20
MAX_PASSAGE = 8_000
_REPLY = re.compile(
    r"""(?m)(?:^|(?<=[\s'"(:]))(?:[45][0-7]\d[ :-](?!sec|min|hour|day|byte)|#?[45]\.[0-7]\.\d{1,3} )"""
)
# Sendmail follows the remote server's reply with its own summary, which calls any refusal "User unknown".
_TRANSCRIPT_REPLY = re.compile(r"(?m)(?:^ ?<<< [45]\d\d.*\n?)+")


def explain(entry: RecipientEntry, passage: str) -> RecipientEntry:
    """The entry with its reason, from its own fields or else from the prose about it."""
    if entry.kind not in (MailKind.BOUNCE, MailKind.DELAYED):
        return entry
    passage = passage[:MAX_PASSAGE]
    diagnosed = ((found, text) for text in _explanations(entry, passage) if (found := diagnose(text)))
    verdict, words = next(diagnosed, (Verdict(Reason.UNKNOWN), ""))
    if verdict.reason is Reason.INVALID_RECIPIENT or verdict.disabled:
        verdict = _other_cause(entry, passage, words) or verdict
    return replace(
        entry,
        status=status_code(f"{entry.diagnostic or words} {entry.status}"),
        diagnostic=entry.diagnostic or " ".join(words.split()),
        reason=verdict.reason,
        disabled=verdict.disabled,
    )


def _other_cause(entry: RecipientEntry, passage: str, blame: str) -> Verdict | None:
    """What the rest of the report says in favour of an address that one part of it blames."""
    if failed_before_recipient(passage):
        return Verdict(Reason.SENDER_FAULT)
    if entry.status.startswith("4"):
        return Verdict(Reason.TEMPORARY)
    # A server may tell people that an account is disabled, and quote a mere "user unknown" below.
    preface = None if entry.diagnostic else diagnose(passage.partition(blame)[0])
    return preface if preface and preface.disabled else None


def _explanations(entry: RecipientEntry, passage: str) -> Iterator[str]:
    if entry.diagnostic:
        yield f"{entry.diagnostic} {entry.status}"
    if transcript := _TRANSCRIPT_REPLY.search(passage):
        yield transcript[0]
    paragraphs = list(islice(filter(str.strip, passage.split("\n\n")), MAX_PARAGRAPHS))
    # A quoted reply outranks the advice around it, which often lists every possible cause.
    yield from sorted(paragraphs, key=lambda paragraph: not _REPLY.search(paragraph))
    yield entry.status
