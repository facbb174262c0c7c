"""Decides a failure's reason from its words and its codes."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from notifications.core.enums import Reason
from notifications.providers.classifier import english, other_languages
from notifications.providers.classifier.codes import MAILBOX_DISABLED, coded_reason, status_code
from notifications.providers.classifier.normal_form import normalise, without_accents

MAX_CHARACTERS = 8_000


class Verdict(NamedTuple):
    reason: Reason
    # The mailbox is disabled and may come back. The reason is then `unknown`, so one failure cannot suppress.
    disabled: bool = False


class _AnyOf:
    """Compiled at its first use, since every command would otherwise wait for it."""

    def __init__(self, words: tuple[str, ...], anywhere: tuple[str, ...] = ()) -> None:
        self._source = "|".join((rf"(?<![^ :;,/#=.-])(?:{'|'.join(words)})", *anywhere))

    @cached_property
    def search(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(without_accents(self._source)).search


_DISABLED = Verdict(Reason.UNKNOWN, disabled=True)
_BEFORE_RECIPIENT = _AnyOf(english.BEFORE_RECIPIENT)
_MISSING = _AnyOf(english.NO_MAILBOX + english.NO_DOMAIN, other_languages.NO_MAILBOX)
_MISSING_HINT = _AnyOf(english.NO_MAILBOX_HINT)
# Causes that are no fault of the address are tried first. The first row that fits wins.
_CLEARING = [
    (Verdict(Reason.PROVIDER_SUPPRESSED), _AnyOf(english.PROVIDER_LIST)),
    (Verdict(Reason.SENDER_FAULT), _AnyOf(english.SENDER, other_languages.SENDER)),
    (Verdict(Reason.MAILBOX_FULL), _AnyOf(english.FULL, other_languages.FULL)),
    (Verdict(Reason.TEMPORARY), _AnyOf(english.PASSING)),
    (_DISABLED, _AnyOf(english.DISABLED, other_languages.DISABLED)),
    (Verdict(Reason.POLICY_BLOCK), _AnyOf(english.POLICY, other_languages.POLICY)),
    (Verdict(Reason.UNKNOWN), _AnyOf(english.BROKEN_SYSTEM)),
]
_POLICY_HINT = _AnyOf(english.POLICY_HINT)
_HINTS = [(Reason.POLICY_BLOCK, _POLICY_HINT), (Reason.TEMPORARY, _AnyOf(english.PASSING_HINT))]
# Sendmail gives this code, meant for a sender's null MX record, to a recipient's too.
_NULL_MX = "5.7.27"


def classify(text: str) -> Reason:
    verdict = diagnose(text)
    return verdict.reason if verdict else Reason.UNKNOWN


def diagnose(text: str) -> Verdict | None:
    """None when the text names no cause. Words outrank codes, which often do not fit."""
    text = text[:MAX_CHARACTERS]
    words = normalise(text)
    verdict = _weigh(words, coded_reason(text), status_code(text))
    blames_address = verdict in (Verdict(Reason.INVALID_RECIPIENT), _DISABLED)
    return Verdict(Reason.SENDER_FAULT) if blames_address and _BEFORE_RECIPIENT.search(words) else verdict


def failed_before_recipient(text: str) -> bool:
    """Whether the server refused before it heard the recipient, so that it cannot have meant them."""
    return bool(_BEFORE_RECIPIENT.search(normalise(text[:MAX_CHARACTERS])))


def _weigh(words: str, coded: Reason | None, status: str) -> Verdict | None:
    for verdict, phrases in _CLEARING:
        if phrases.search(words):
            return _cleared(verdict, coded)
    if _MISSING.search(words):
        vetoed = coded in (Reason.TEMPORARY, Reason.SENDER_FAULT, Reason.MAILBOX_FULL) and status != _NULL_MX
        return Verdict(coded if coded and vetoed else Reason.INVALID_RECIPIENT)
    if status in MAILBOX_DISABLED and not _POLICY_HINT.search(words):
        return _DISABLED
    if coded and coded is not Reason.INVALID_RECIPIENT:
        return Verdict(coded)
    reason = next((reason for reason, phrases in _HINTS if phrases.search(words)), coded)
    if reason is None and _MISSING_HINT.search(words):
        reason = Reason.INVALID_RECIPIENT
    return Verdict(reason) if reason else None


def _cleared(verdict: Verdict, coded: Reason | None) -> Verdict:
    """A server that asks for another try gets one, whatever it objects to. A full mailbox says as much."""
    if coded is Reason.TEMPORARY and verdict.reason is not Reason.MAILBOX_FULL:
        return Verdict(Reason.TEMPORARY)
    return verdict
