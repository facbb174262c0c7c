"""Finds words in wording as it reads, without its markup. Each process keeps the texts that it has read."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex
from django.db.models import QuerySet

from notifications.content.document import Document, SharedWording
from notifications.content.engine import shared
from notifications.content.models import Draft, Revision

_MAX_CACHED = 5000
_CONTEXT = 60
_GAP = r"[\s\p{Pd}|*_]+"
_APOSTROPHES = "['’ʼ]"
# Each ends at the latest with the text, so that one that is never closed is not tried again and again.
_TAGS = re.compile(r"{%-?\s*comment\b.*?(?:endcomment\s*-?%}|\Z)|{%.*?(?:%}|\Z)", re.DOTALL)
_UNSEEN_HTML = re.compile(
    r"<!--(?!\[if).*?(?:-->|\Z)|<(style|script)\b.*?(?:</\1|\Z)>?", re.DOTALL | re.IGNORECASE
)
_INLINE_HTML = re.compile(r"</?(?:a|b|i|u|em|strong|span|font)\b[^<>]*+>", re.IGNORECASE)
_OTHER_HTML = re.compile(r"</?[a-zA-Z!][^<>]*+>")
_MARKDOWN = re.compile(r"\*\*|!?\[(?=[^\[\]]*+\]\()|\]\([^()]*+\)|^[#>]+ ", re.MULTILINE)
# Links' addresses and images' descriptions, which stand outside the sentences around them.
_ASIDE = re.compile(r"""\b(?:href|alt)="([^"]++)"|\b(?:href|alt)='([^']++)'|\]\(([^()]++)\)""")
_SPACES = re.compile(r"[^\S\n]{2,}")


@dataclass(frozen=True)
class Passage:
    # A path in the document, or the key of a clause or layout with a locale.
    part: str
    locale: str
    line: int
    before: str
    words: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}{self.words}{self.after}"


@dataclass(frozen=True)
class _Text:
    part: str
    locale: str
    # The text, and then each aside, with the line on which it starts.
    pieces: tuple[tuple[int, str], ...]


def _line_breaks(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


@lru_cache(maxsize=64)
def _pieces(source: str, is_html: bool) -> tuple[tuple[int, str], ...]:
    text, asides, line, counted = _TAGS.sub(_line_breaks, source), [], 1, 0
    text = _UNSEEN_HTML.sub(_line_breaks, text) if is_html else text
    for aside in _ASIDE.finditer(text):
        line, counted = line + text.count("\n", counted, aside.start()), aside.start()
        asides.append((line, html.unescape("".join(aside.groups("")))))
    if is_html:
        text = _OTHER_HTML.sub(lambda tag: _line_breaks(tag) or " ", _INLINE_HTML.sub(_line_breaks, text))
        text = html.unescape(text).replace("\xad", "")
    else:
        text = _MARKDOWN.sub(_line_breaks, text)
    return ((1, unicodedata.normalize("NFC", _SPACES.sub(" ", text))), *asides)


def _shared_texts(key: str, wording: SharedWording) -> Iterator[_Text]:
    for locale, text in wording.wording.items():
        yield _Text(f"{wording.kind}.{key}", locale, _pieces(text.html or text.body, bool(text.html)))


def _texts(document: Document) -> Iterator[_Text]:
    for part, source in shared.sources(document):
        yield _Text(part, part.split(".")[1], _pieces(source, part.endswith(".html")))
    if not document.shared_layout:
        yield _Text("layout", "", _pieces(document.layout.replace("{{ content }}", ""), True))
    for key, wording in document.shared.items():
        sent = {shared.locale_of(wording, locale) for locale in document.wording}
        yield from (text for text in _shared_texts(key, wording) if text.locale in sent)


_read: dict[tuple[object, ...], list[_Text]] = {}


class Search:
    """For these words in this order, in any letter case, also as parts of longer words."""

    def __init__(self, typed: str) -> None:
        words = regex.split(_GAP, unicodedata.normalize("NFC", typed).strip('"“” '))
        spelt = (regex.sub(_APOSTROPHES, _APOSTROPHES, regex.escape(word)) for word in words if word)
        self._pattern = regex.compile(_GAP.join(spelt) or "(?!)", regex.IGNORECASE | regex.FULLCASE)

    def _passages(self, texts: Iterable[_Text]) -> Iterator[Passage]:
        """The first in each text."""
        for text in texts:
            for line, piece in text.pieces:
                if found := self._pattern.search(piece):
                    before, after = (
                        re.sub(r"\s+", " ", each) for each in (piece[: found.start()], piece[found.end() :])
                    )
                    yield Passage(
                        text.part,
                        text.locale,
                        line + piece.count("\n", 0, found.start()),
                        f"…{before[-_CONTEXT:]}" if len(before) > _CONTEXT else before.lstrip(),
                        " ".join(found[0].split()),
                        f"{after[:_CONTEXT]}…" if len(after) > _CONTEXT else after.rstrip(),
                    )
                    break

    def in_shared(self, key: str, wording: SharedWording) -> list[Passage]:
        return list(self._passages(_shared_texts(key, wording)))

    def in_documents(self, rows: QuerySet[Revision] | QuerySet[Draft]) -> dict[int, list[Passage]]:
        """By the row's id. Only documents that this process has not read yet are fetched."""
        if len(_read) > _MAX_CACHED:
            _read.clear()
        columns = ("pk", "hash") if rows.model is Revision else ("pk", "version", "saved_at")
        known = {key[0]: _read.get(key) for key in rows.values_list(*columns)}
        unread = rows.filter(pk__in=[pk for pk, texts in known.items() if texts is None])
        for *key, content in unread.values_list(*columns, "document_json").iterator(20):
            known[key[0]] = _read[tuple(key)] = list(_texts(Document.model_validate_json(content)))
        return {pk: found for pk, texts in known.items() if (found := list(self._passages(texts or ())))}
