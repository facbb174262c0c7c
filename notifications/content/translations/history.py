"""Derives from a wording's history which translations are out of date.

A translation fits the source that stood beside it when its text was first saved, and any source for which someone
confirmed it. Beside another source it is out of date. So putting an old translation back updates nothing, while
putting both sides back does.
"""

from collections.abc import Collection
from dataclasses import dataclass

from notifications.content.translations.texts import Pair, Texts, without_spacing

_Text = tuple[str, str, str]


@dataclass(frozen=True)
class Outdated:
    pair: Pair
    # The source that the translation last fitted. Empty if that was in another language.
    earlier_source: str
    # The key of the clause or layout, if it is not the wording that was asked about.
    shared_key: str = ""


def _identity(locale: str, part: str, text: str) -> _Text:
    return locale, part, without_spacing(text)


class History:
    """Takes each saved state of one template, clause or layout, oldest first."""

    def __init__(self, confirmed: Collection[str] = ()) -> None:
        self._fitting = set(confirmed)
        # For each text that was submitted, the pair in which it last fitted.
        self._submitted: dict[_Text, Pair | None] = {}
        # The same two for the open draft. What a draft does not submit is forgotten, since it may be half done.
        self._fitting_in_draft: set[str] = set()
        self._drafted: dict[_Text, Pair | None] = {}

    def add_draft(self, texts: Texts) -> list[Outdated]:
        """Take one save of a draft, and return what is out of date in it."""
        outdated = []
        for pair in texts.pairs():
            text = _identity(pair.locale, pair.part, pair.text)
            if text not in self._drafted and text not in self._submitted:
                self._fitting_in_draft.add(pair.key)
            if self._fits(pair):
                self._drafted[text] = pair
                continue
            last = self._drafted.setdefault(text, self._submitted.get(text))
            is_comparable = last is not None and last.source_locale == pair.source_locale
            outdated.append(Outdated(pair, last.source if last and is_comparable else ""))
        for part, source in texts.source.items():
            # It becomes a translation if the default locale changes.
            self._drafted.setdefault(_identity(texts.source_locale, part, source), None)
        return outdated

    def add_submitted(self, texts: Texts) -> list[Outdated]:
        """Take a revision or version, which ends the draft before it, and return what is out of date in it."""
        outdated = self.add_draft(texts)
        for part, source in texts.source.items():
            self._submitted.setdefault(_identity(texts.source_locale, part, source), None)
        for pair in texts.pairs():
            text = _identity(pair.locale, pair.part, pair.text)
            self._submitted[text] = self._drafted[text]
            if self._fits(pair):
                self._fitting.add(pair.key)
        self._fitting_in_draft, self._drafted = set(), {}
        return outdated

    def _fits(self, pair: Pair) -> bool:
        return pair.key in self._fitting or pair.key in self._fitting_in_draft
