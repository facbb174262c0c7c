"""Finds phrases as whole words, whatever their letter case, spacing and hyphens."""

import unicodedata
from collections.abc import Collection, Iterable

import regex

from notifications.content.house_rules.branches import CLAUSE, CLOSE, OPEN, OR, Run, follow

_UNSEEN = regex.compile(r"[\p{Cf}\u034f\ufe00-\ufe0f]")
_SPACE = regex.compile(r"""[\s\p{Pd}\p{Pi}\p{Pf}\p{Ps}\p{Pe}"'`´ʼ*_|<>]+""")
# Each is a word of its own: a sign, unless it stands between digits, and a letter of a script that has no spaces.
_ALONE = regex.compile(
    r"(?!(?<=\d)[.,]\d)[^\p{L}\p{M}\p{Nd}\s]|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
# NFKC would join these to the word before them, as letters or digits.
_RAISED = regex.compile(r"[\p{No}\p{So}]")


def fold(text: str) -> str:
    """The text in the one spelling in which it is compared, with a space at each end of a word but the text's own."""
    text = unicodedata.normalize("NFKC", _RAISED.sub(r" \g<0> ", _UNSEEN.sub("", text))).casefold()
    # Turkish has a dotted and a dotless i, in both cases.
    text = text.replace("i\u0307", "i").replace("ı", "i")
    return _SPACE.sub(" ", _ALONE.sub(r" \g<0> ", text))


def folded(runs: Iterable[Run]) -> list[Run]:
    return [
        run if run.text in (OPEN, OR, CLOSE, " ") else Run(fold(run.text), run.offset)
        for run in runs
        if not run.text.startswith(CLAUSE)
    ]


def find(phrases: Collection[str], runs: list[Run]) -> set[tuple[int, str]]:
    """Each phrase that some way through the folded runs spells, with the offset of the run in which it starts."""
    wanted = {f" {fold(phrase).strip()} ": phrase for phrase in phrases}
    beginnings = {words[:length] for words in wanted for length in range(1, len(words))}
    longest = max(map(len, wanted))
    found: set[tuple[int, str]] = set()

    def step(begun: Run, run: Run) -> Run:
        text = begun.text + (run.text.lstrip(" ") if begun.text.endswith(" ") else run.text)

        def offset_of(index: int) -> int:
            return begun.offset if index + 1 < len(begun.text) else run.offset

        found.update((offset_of(text.index(words)), wanted[words]) for words in wanted if words in text)
        index = text.find(" ", max(len(text) - longest, 0))
        while index >= 0 and text[index:] not in beginnings:
            index = text.find(" ", index + 1)
        return Run(text[index:], offset_of(index)) if index >= 0 else Run("", 0)

    follow([*runs, Run(" ", runs[-1].offset if runs else 0)], step, " ")
    return found
