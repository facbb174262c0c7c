"""Checks a document against house rules. It reads every branch, so the result does not depend on the samples."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from notifications.content.checks.problems import Problem
from notifications.content.document import LAYOUT_SLOT, Document
from notifications.content.engine import html_text, shared, syntax
from notifications.content.house_rules import hosts, marking, phrases, selectors, visible_text
from notifications.content.house_rules.branches import CLAUSE, DATA, Run, TooInvolved, follow
from notifications.content.house_rules.terms import Terms
from notifications.core.enums import Channel

_MAX_FOR_A_RULE = 50
_CLAUSE_MARK = re.compile(f"{CLAUSE}[^{CLAUSE}]*{CLAUSE}")
_FROM_DATA = (
    "The host of this link comes from data, so it cannot be checked. Write the host and a / in the wording, or"
    " give the field choices, or a pattern that starts like ^https://example\\.com/."
)


@dataclass(frozen=True)
class Breach:
    rule: Terms
    part: str
    line: int | None
    message: str
    # The clause, phrase or host, by which a breach is recognised in another revision.
    about: str

    @property
    def problem(self) -> Problem:
        return Problem(self.part, f"{self.message} (House rule “{self.rule.name}”)", self.line)


class _Reading:
    """What a marked text says. Templates that share a layout share its reading."""

    def __init__(self, text: str) -> None:
        self.text, self.visible = text, visible_text.read(text)

    @cached_property
    def words(self) -> list[list[Run]]:
        return [phrases.folded(runs) for runs in (self.visible.runs, *self.visible.labels)]

    @cached_property
    def hosts(self) -> list[tuple[int, str]]:
        return sorted(hosts.find(self.visible))

    @cached_property
    def shown_clauses(self) -> set[int]:
        """The offsets of the clauses that no style or comment hides."""
        named = _CLAUSE_MARK.sub(lambda mark: f" clause{mark.start()}at ", self.text)
        text = html_text.to_text(re.sub("[\x01-\x08]", "", named)) if "<" in named else named
        return set(map(int, re.findall(r"clause(\d+)at", text)))

    def always_has(self, key: str) -> bool:
        mark = f"{CLAUSE}{key}{CLAUSE}"

        def step(found: Run, run: Run) -> Run:
            return run if run.text == mark and run.offset in self.shown_clauses else found

        return mark in self.text and all(way.text for way in follow(self.visible.runs, step))


_reading = lru_cache(maxsize=64)(_Reading)


class _Part:
    def __init__(
        self, path: str, pieces: list[marking.Piece], expansion: shared.Expansion | None = None
    ) -> None:
        self.path, self.pieces, self.expansion = path, pieces, expansion
        self.starts = list(accumulate((len(piece.text) for piece in pieces), initial=0))
        self.reading = _reading("".join(piece.text for piece in pieces))

    def breach(self, rule: Terms, offset: int, message: str, about: str) -> Breach:
        index = min(bisect_right(self.starts, offset), len(self.pieces)) - 1
        line = self.pieces[index].line + self.reading.text.count("\n", self.starts[index], offset)
        located = self.expansion.locate(line, message) if self.expansion else (line, message)
        return Breach(
            rule, shared.LAYOUT if self.path.startswith(shared.LAYOUT) else self.path, *located, about
        )

    def breaches(self, rule: Terms) -> Iterator[Breach]:
        if rule.kind == "phrases":
            found = (each for runs in self.reading.words for each in phrases.find(rule.phrases, runs))
            for offset, phrase in sorted(found):
                yield self.breach(rule, offset, f"The wording must not say “{phrase}”.", phrase)
        for offset, host in self.reading.hosts if rule.kind == "domains" else ():
            if host == hosts.FROM_DATA:
                if not rule.allows_hosts_from_data:
                    yield self.breach(rule, offset, _FROM_DATA, host)
            elif not hosts.is_within(host, rule.domains):
                yield self.breach(rule, offset, f"Links must not go to {host[:100]}.", host)


def _parts(document: Document) -> Iterator[_Part]:
    """Without those that cannot be parsed, which `find_problems` reports."""
    samples = list(document.samples.values())
    for path in shared.parts(document):
        expansion = shared.expand(document, path)
        if not syntax.fault(expansion.text):
            template, is_html = syntax.parse(expansion.text), path.endswith(".html")
            # How Python's parser refuses a section such as <![x.
            with suppress(AssertionError):
                yield _Part(
                    path, marking.write_out(template, document.contract, samples, is_html=is_html), expansion
                )
    emails = [wording.email for wording in document.wording.values() if wording.email]
    if emails:
        yield _Part("sender.name", [marking.Piece(document.sender.name.replace("<", "&lt;"), 1)])
    if not document.shared_layout and not all(email.html for email in emails):
        with suppress(AssertionError):
            yield _Part("layout", [marking.Piece(document.layout.replace(LAYOUT_SLOT, f" {DATA} "), 1)])


def _without_clause(document: Document, parts: dict[str, _Part], rule: Terms) -> Iterator[Breach]:
    key, tag = rule.clause, f'{{% render "{rule.clause}" %}}'
    for locale in document.wording:
        layout = parts.get(shared.layout_part(locale))
        for channel in set(rule.channels) & set(document.channels):
            for name in ("body", "html"):
                part = parts.get(f"wording.{locale}.{channel}.{name}")
                around = [layout] if layout and channel == Channel.EMAIL else []
                if not part or any(each.reading.always_has(key) for each in (part, *around)):
                    continue
                if (offset := part.reading.text.find(f"{CLAUSE}{key}{CLAUSE}")) < 0:
                    yield Breach(rule, part.path, None, f"This must hold the clause “{key}”. Add {tag}.", key)
                else:
                    message = f"Not everyone would see the clause “{key}”: it is in a branch, or hidden."
                    yield part.breach(rule, offset, message, key)


def breaches(document: Document, rules: Iterable[Terms]) -> list[Breach]:
    """Whether or not the rules cover the document."""
    found: list[Breach] = []
    parts = None
    for rule in rules:
        try:
            parts = parts or {part.path: part for part in _parts(document)}
            if rule.kind == "clause":
                found += sorted(_without_clause(document, parts, rule), key=lambda breach: breach.part)
            else:
                found += dict.fromkeys(breach for part in parts.values() for breach in part.breaches(rule))
        except (TooInvolved, RecursionError):
            found.append(Breach(rule, "wording", None, "The wording is too involved to be checked.", ""))
    return found


def violations(document: Document, tags: Collection[str], *, before: Document | None = None) -> list[Problem]:
    """The breaches of the rules in force. With `before`, only what that document has less of."""
    rules = [rule.current for rule in selectors.covering(document.policy.category, tags)]
    found = breaches(document, rules)
    if found and before:
        old = breaches(before, dict.fromkeys(breach.rule for breach in found))
        more = Counter((b.rule, b.part, b.about) for b in found) - Counter(
            (b.rule, b.part, b.about) for b in old
        )
        found = [breach for breach in found if (breach.rule, breach.part, breach.about) in more]
    return [each.problem for rule in rules for each in [b for b in found if b.rule == rule][:_MAX_FOR_A_RULE]]
