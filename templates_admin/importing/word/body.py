"""Turns mammoth's HTML into the markup of an email's body. Typed signs stay text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from urllib.parse import quote

import regex

from notifications.content.engine import links, markup
from templates_admin.importing.handlebars_syntax import TAG, Piece, Tag
from templates_admin.importing.report import Report
from templates_admin.importing.word.preparation import START

# Each of these is taken whole, whatever formats its letters have.
_WHOLE = re.compile(rf"\[\[To do[^\[\]]*\]\]|{TAG}")
_OPENS_LIQUID = regex.compile(r"\{+(?=[{%]|\Z)")
_SIGNS = regex.compile(rf"(?m)[*_\\|<&]+|(?<=\])\(|^ *[-#>]+|(?<=^ *\d+)\.|{_OPENS_LIQUID.pattern}")
_PLACEHOLDER = re.compile(r"\[(?!To do)[^\W\d][^\[\]]{2,40}\]")
_INVISIBLE = str.maketrans("\t", " ", "\u00ad\u200b\ufeff")
_PARAGRAPHS = ("p", "h1", "h2", "h3", "h4", "h5", "h6")


@dataclass(frozen=True)
class _Look:
    link: str = ""
    is_bold: bool = False
    is_italic: bool = False
    # For an image, whose text is its description.
    source: str = ""


@dataclass
class _Paragraph:
    place: str
    # Its number or bullet, indented.
    label: str
    letters: list[tuple[str, _Look]]

    @property
    def text(self) -> str:
        return "".join(letter for letter, _ in self.letters)


def _letters(element: Any, look: _Look) -> Iterator[tuple[str, _Look]]:
    if element.tag in ("strong", "em"):
        look = replace(look, is_bold=True) if element.tag == "strong" else replace(look, is_italic=True)
    elif element.tag == "a":
        look = replace(look, link=element.get("href", ""))
    text = {"br": "\n", "input": "☒" if element.get("checked") else "☐"}.get(element.tag, element.text or "")
    if element.tag == "img":
        own = replace(look, source=element.get("src", ""))
        yield from ((letter, own) for letter in " ".join(element.get("alt", "").split()) or "Image")
    yield from ((letter, look) for letter in text.translate(_INVISIBLE))
    for child in element:
        yield from _letters(child, look)
        yield from ((letter, look) for letter in (child.tail or "").translate(_INVISIBLE))


def _quoted(found: regex.Match[str]) -> str:
    return f'{{{{ "{found[0]}" }}}}'


class Writer:
    def __init__(self, report: Report) -> None:
        self._report, self._place = report, "the document"
        self._placeholders: set[str] = set()
        # For each field that stands in a link, the link's text before it.
        self.links: dict[Tag, str] = {}

    def write(self, root: Any) -> Iterator[Piece]:
        """A list's items follow each other, and an empty line parts all else."""
        was_item = None
        for element in root:
            if element.tag == "table":
                pieces, is_item = list(self._table(element)), False
            else:
                paragraph = self._paragraph(element)
                if not paragraph.letters:
                    continue
                level = int(element.tag[1]) if element.tag in _PARAGRAPHS[1:] else 0
                start = f"{'#' * level} {paragraph.label.lstrip()}" if level else paragraph.label
                pieces = [start, *self._inline(paragraph, is_one_line=bool(level))]
                is_item = bool(paragraph.label) and not level
            yield "" if was_item is None else "\n" if was_item and is_item else "\n\n"
            yield from pieces
            was_item = is_item

    def _paragraph(self, element: Any) -> _Paragraph:
        letters, label = list(_letters(element, _Look())), ""
        if found := START.match("".join(letter for letter, _ in letters)):
            self._place, label, letters = found[1], found[2], letters[found.end() :]
        text = "".join(letter for letter, _ in letters)
        first = len(text) - len(text.lstrip())
        return _Paragraph(self._place, label, letters[first : len(text.rstrip())])

    def _table(self, table: Any) -> Iterator[Piece]:
        rows = [row.xpath("td|th") for row in table.xpath("tr|*/tr")]
        width = max((sum(int(cell.get("colspan", 1)) for cell in row) for row in rows), default=0)
        # By column, how many more rows a merged cell covers.
        covered = [0] * width
        for number, cells in enumerate(rows):
            column, waiting = 0, list(cells)
            yield "\n|" if number else "|"
            while waiting or column < width:
                span = 1
                if column < width and covered[column]:
                    covered[column] -= 1
                elif waiting:
                    cell = waiting.pop(0)
                    span, down = int(cell.get("colspan", 1)), int(cell.get("rowspan", 1))
                    covered[column : column + span] = [down - 1] * span
                    yield from self._cell(cell, is_merged=span > 1 or down > 1)
                column += span
                yield " |" * span
            yield "" if number else "\n|" + "---|" * width

    def _cell(self, cell: Any, *, is_merged: bool) -> Iterator[Piece]:
        for paragraph in map(self._paragraph, cell.iter(*_PARAGRAPHS)):
            if paragraph.letters:
                yield f" {paragraph.label.lstrip()}"
                yield from self._inline(paragraph, is_one_line=True)
        if is_merged or cell.find("table") is not None:
            self._report.note(self._place, "A merged cell, or a table inside a cell, is now one plain cell.")

    def _inline(self, paragraph: _Paragraph, *, is_one_line: bool) -> Iterator[Piece]:
        text, looks = paragraph.text, [look for _, look in paragraph.letters]
        if is_one_line:
            text = text.replace("\n", " ")
        for found in _WHOLE.finditer(text):
            looks[found.start() : found.end()] = [looks[found.start()]] * len(found[0])
        bare = _WHOLE.sub("x", text)
        for placeholder in set(_PLACEHOLDER.findall(bare)) - self._placeholders:
            self._placeholders.add(placeholder)
            self._report.note(paragraph.place, f"{placeholder} looks like a placeholder, and stays text.")
        must_quote = "|" in bare or not _is_plain(bare) or (len(set(looks)) > 1 and "*" in bare)
        for link, group in groupby(zip(text, looks, strict=True), lambda each: each[1].link):
            words = [
                piece
                for look, alike in groupby(group, lambda each: each[1])
                for piece in self._span("".join(letter for letter, _ in alike), look, must_quote)
            ]
            yield from self._link(words, link) if link else words

    def _span(self, text: str, look: _Look, must_quote: bool) -> Iterator[Piece]:
        if look.source:
            description = re.sub(r"[\[\]{}*_\\|]", "", text)
            yield f" ![{description}]({look.source}) " if look.source.startswith("image:") else look.source
            return
        words = text.strip()
        # Markup around punctuation alone would be sent as stars.
        stars = "*" * (2 * look.is_bold + look.is_italic) if re.search(r"\w", words) else ""
        before, _, after = text.partition(words) if words else (text, "", "")
        yield before + stars
        position = 0
        for found in (*_WHOLE.finditer(words), None):
            typed = words[position : found.start() if found else None]
            yield (_SIGNS if must_quote else _OPENS_LIQUID).sub(_quoted, typed)
            if found:
                yield Tag(found[0], self._place) if found[0].startswith("{") else found[0]
                position = found.end()
        yield stars + after

    def _link(self, words: list[Piece], target: str) -> Iterator[Piece]:
        if target.startswith("#"):
            yield from words
            return
        target = re.sub("%7B%7B(.+?)%7D%7D", r"{{\1}}", target, flags=re.IGNORECASE)
        if not (links.USABLE.match(target) or re.match(TAG, target)):
            yield from (
                *words,
                self._report.to_do(self._place, f"This linked to {target}, which is no web address."),
            )
            return
        yield from ("[", *words, "](")
        before = ""
        for index, part in enumerate(re.split(f"({TAG})", target)):
            if index % 2:
                self.links[tag := Tag(part, self._place)] = before
                yield tag
            else:
                yield quote(part, safe="%/:=&?~#+!$,;'@")
            before += part
        yield ")"


def _is_plain(text: str) -> bool:
    """Whether markup would send it as it stands."""
    tokens, problems, _ = markup.parse(text)
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    return not problems and kinds <= {"paragraph_open", "inline", "text", "paragraph_close"}
