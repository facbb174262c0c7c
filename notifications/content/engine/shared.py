"""Puts the text of clauses and layouts where wording uses them, and traces each line back to where it was typed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from liquid.exceptions import LiquidError
from liquid.token import TOKEN_TAG

from notifications.content import locales
from notifications.content.document import LAYOUT_SLOT, Document, SharedWording
from notifications.content.engine import syntax
from notifications.content.engine.limits import check_closed
from notifications.content.engine.skeleton import CLAUSE_TAG, ENVIRONMENT
from notifications.content.engine.slots import CONTENT
from notifications.content.languages import language_name

MAX_DEPTH = 5
MAX_EXPANDED_CHARACTERS = 400_000
# The part that a shared layout's problems are reported under.
LAYOUT = "shared_layout"
_RENDER = re.compile(r"""{%(-?)\s*render\s*(?:"([^"\n]*)"|'([^'\n]*)')\s*(-?)%}""")
_CONTENT = re.compile(r"{{-?[ \t]*content[ \t]*-?}}")


@dataclass(frozen=True, slots=True)
class Use:
    """One `{% render %}` tag."""

    key: str
    line: int
    tag: re.Match[str]


def uses(source: str) -> tuple[Use, ...]:
    """The clauses that this text itself names, outside `raw` and comments. The Liquid need not be valid."""
    return _uses(source) if "render" in source else ()


@lru_cache(maxsize=256)
def _uses(source: str) -> tuple[Use, ...]:
    found, line, counted = [], 1, 0
    with suppress(LiquidError):
        check_closed(source)
        for token in ENVIRONMENT.tokenizer()(source):
            is_render = (token.kind, token.value) == (TOKEN_TAG, "render")
            if is_render and (tag := _RENDER.match(source, source.rfind("{%", 0, token.start_index))):
                line, counted = line + source.count("\n", counted, tag.start()), tag.start()
                found.append(Use(tag[2] or tag[3] or "", line, tag))
    return tuple(found)


def locale_of(shared: SharedWording, locale: str) -> str:
    """Which of its locales goes with wording in this one. Empty if it lacks that language."""
    written = tuple(each for each, text in shared.wording.items() if text.body or text.html)
    return locales.in_same_language(locale, written)


def text_of(shared: SharedWording, locale: str) -> str:
    """Its text for wording in this locale. Empty if it lacks that language."""
    if not (chosen := locale_of(shared, locale)):
        return ""
    return shared.wording[chosen].html if shared.kind == "layout" else shared.wording[chosen].body


def keys_used(source: str, locale: str, library: Mapping[str, SharedWording]) -> set[str]:
    """The keys that this text uses, also through others, and whether or not the library has them."""
    keys: set[str] = set()
    waiting = [source]
    while waiting:
        for use in uses(waiting.pop()):
            if use.key not in keys and use.key in library:
                waiting.append(text_of(library[use.key], locale))
            keys.add(use.key)
    return keys


def sources(document: Document) -> Iterator[tuple[str, str]]:
    """Each piece of Liquid that was typed in the document itself, with its path."""
    for locale, wording in document.wording.items():
        for channel, parts in wording.model_dump(exclude_none=True).items():
            for name, source in parts.items():
                if source or name != "html":
                    yield f"wording.{locale}.{channel}.{name}", source


def with_shared(document: Document, library: Mapping[str, SharedWording]) -> Document:
    """The document, holding the clauses and the layout that it uses. `find_problems` names any that is missing."""
    keys = {document.shared_layout}
    for part, source in sources(document):
        keys |= keys_used(source, part.split(".")[1], library)
    if layout := library.get(document.shared_layout):
        for locale in document.wording:
            keys |= keys_used(text_of(layout, locale), locale, library)
    return document.model_copy(
        update={"shared": {key: library[key] for key in sorted(keys) if key in library}}
    )


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a line was typed."""

    # In the part itself. For a line of a clause, this is the line that brings the clause in.
    line: int
    # Empty for the part's own text.
    key: str = ""
    locale: str = ""
    line_there: int = 0


class Expansion:
    """One part's Liquid with its clauses written out in `text`. No line of that has two origins."""

    def __init__(
        self, source: str, locale: str, library: Mapping[str, SharedWording], layout: str = ""
    ) -> None:
        self.layout = layout
        # Why it cannot be rendered, each with its line in `text`.
        self.faults: list[tuple[int, str]] = []
        self._locale, self._library = locale, library
        self._pieces: list[str] = []
        self._size = 0
        self._line = 1
        # From each of these lines of `text` on, the lines follow that origin.
        self._origins: list[tuple[int, Origin]] = []
        chosen = locale_of(library[layout], locale) if layout in library else ""
        self._write_out(source, Origin(1, layout, chosen, 1), ())
        self.text = "".join(self._pieces)

    def origin(self, line: int) -> Origin:
        first, origin = next(each for each in reversed(self._origins) if each[0] <= max(line, 1))
        return self._later(origin, line - first)

    def locate(self, line: int | None, message: str) -> tuple[int | None, str]:
        """For a line of `text`: the line of the part, and the message with any clause or layout named."""
        if line is None or (self.layout and not self.text):
            return None, message
        origin = self.origin(line)
        if origin.key:
            kind = self._library[origin.key].kind
            message = f"In the {kind} “{origin.key}” ({origin.locale}), line {origin.line_there}: {message}"
        return None if self.layout else origin.line, message

    def _later(self, origin: Origin, lines: int) -> Origin:
        line = origin.line + lines if origin.key == self.layout else origin.line
        return Origin(line, origin.key, origin.locale, origin.line_there + lines)

    def _add(self, text: str) -> None:
        self._pieces.append(text)
        self._size += len(text)
        self._line += text.count("\n")

    def _write_out(self, source: str, start: Origin, within: tuple[str, ...]) -> None:
        self._origins.append((self._line, start))
        found, done = uses(source), 0
        # Alone too, or one text could close a block that another opened.
        if (within or found) and (fault := syntax.fault(source)):
            self.faults.append((self._line + fault[0] - 1, fault[1]))
            found = ()
        for use in found:
            self._add(source[done : use.tag.start()])
            done = use.tag.start()
            if self._size > MAX_EXPANDED_CHARACTERS:
                break
            if refusal := self._refusal(use.key, within):
                self.faults.append((self._line, refusal))
                continue
            here, clause = self._later(start, use.line - 1), self._library[use.key]
            # The line breaks inside these tags give the clause lines of its own.
            self._add(f'{{%{use.tag[1]} {CLAUSE_TAG} "{use.key}"\n%}}')
            inner = Origin(here.line, use.key, locale_of(clause, self._locale), 1)
            self._write_out(text_of(clause, self._locale), inner, (*within, use.key))
            self._add(f" {{%- end{CLAUSE_TAG}\n{use.tag[4]}%}}")
            self._origins.append((self._line, self._later(here, use.tag[0].count("\n"))))
            done = use.tag.end()
            if not within and self._size + len(source) - done > MAX_EXPANDED_CHARACTERS:
                message = f"With its clauses this has over {MAX_EXPANDED_CHARACTERS:,} characters."
                self.faults.append((self._line, message))
                break
        self._add(source[done:])

    def _refusal(self, key: str, within: tuple[str, ...]) -> str:
        if key in within:
            return f"A clause cannot use itself: {' → '.join((*within[within.index(key) :], key))}."
        if len(within) == MAX_DEPTH:
            return f"Clauses can stand inside each other at most {MAX_DEPTH} deep."
        return _unusable(key, "clause", self._locale, self._library)


def _unusable(key: str, kind: str, locale: str, library: Mapping[str, SharedWording]) -> str:
    if key not in library:
        return f"There is no {kind} “{key}”."
    if library[key].kind != kind:
        return f"“{key}” is a {library[key].kind}, not a {kind}."
    if not text_of(library[key], locale):
        return f"The {kind} “{key}” has no wording in {language_name(locale)}. Translate it first."
    return ""


def layout_part(locale: str) -> str:
    return f"{LAYOUT}.{locale}.html"


def expand_layout(key: str, locale: str, library: Mapping[str, SharedWording]) -> Expansion:
    """The layout, with the mark `CONTENT` where the message goes."""
    refusal = _unusable(key, "layout", locale, library)
    source, slots = _CONTENT.subn(CONTENT, "" if refusal else text_of(library[key], locale))
    expansion = Expansion(source, locale, library, layout=key)
    if refusal or slots != 1:
        expansion.faults.append((1, refusal or f"A layout needs {LAYOUT_SLOT} once, where the message goes."))
    return expansion


def expand(document: Document, part: str) -> Expansion:
    """`part` is a path such as `wording.en.email.body`, or a `layout_part`."""
    head, locale, *names = part.split(".")
    if head == LAYOUT:
        return expand_layout(document.shared_layout, locale, document.shared)
    return Expansion(getattr(getattr(document.wording[locale], names[0]), names[1]), locale, document.shared)


def parts(document: Document) -> Iterator[str]:
    """The path of each piece of Liquid that the document's messages are made from, its shared layout included."""
    for locale, wording in document.wording.items():
        if email := wording.email:
            yield f"wording.{locale}.email.subject"
            if email.body or not email.html:
                yield f"wording.{locale}.email.body"
            if email.html:
                yield f"wording.{locale}.email.html"
            if document.shared_layout:
                yield layout_part(locale)
        if wording.sms:
            yield f"wording.{locale}.sms.body"
