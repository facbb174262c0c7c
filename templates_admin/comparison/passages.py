"""Reads a message with all its branches into passages: its paragraphs, headings, list items and table rows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html.parser import HTMLParser
from typing import Literal, NamedTuple

from templates_admin.comparison import styling
from templates_admin.comparison.all_branches import MARK, Mark
from templates_admin.comparison.styling import Look

_BLOCKS = {
    *(
        "p",
        "div",
        "table",
        "tr",
        "ul",
        "ol",
        "li",
        "blockquote",
        "pre",
        "center",
        "dl",
        "dt",
        "dd",
        "caption",
    ),
    *("section", "article", "header", "footer", "address", "title", "body", "hr"),
    *(f"h{level}" for level in range(1, 7)),
}
_EMPTY = {"br", "hr", "img", "meta", "link", "input", "area", "base", "col", "source", "wbr"}
_CLOSED_BY_THE_NEXT = {"p", "li", "td", "th", "tr"}
_FORMATS = {
    **dict.fromkeys(("b", "strong", "th"), "bold"),
    **dict.fromkeys(("i", "em"), "italic"),
    **dict.fromkeys(("s", "strike", "del"), "struck"),
    **{f"h{level}": "title" for level in range(1, 7)},
    "a": "linked",
    "blockquote": "quoted",
}
_SPACE = re.compile(r"[ \t\r\n\f]+")
_VISIBLE = re.compile(r"[^\s\u200b-\u200d\u034f\u00ad\ufeff]")
_MOST_IN_A_LOOK = 100


class Run(NamedTuple):
    """Words with one look, or something that stands among words."""

    kind: Literal["text", "field", "condition", "link-target", "image", "remark", "bullet", "cell"]
    text: str
    formats: str = ""
    look: Look = ()
    # A field's name and example, as in `Mark`. An image's name is its description.
    name: str = ""
    example: str = ""

    @property
    def shown(self) -> str:
        if self.kind == "field":
            return self.example or f"[{self.text}]"
        return f"(link to {self.text})" if self.kind == "link-target" else self.text


@dataclass(frozen=True)
class Passage:
    runs: tuple[Run, ...]
    # How many lists it stands in.
    depth: int = 0

    @cached_property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass
class Reading:
    passages: list[Passage] = field(default_factory=list)
    # Every property and attribute in the HTML, with its value.
    styling: set[tuple[str, str]] = field(default_factory=set)
    # A condition stands in a tag or a style sheet, so the message can look other than these passages say.
    has_condition_in_code: bool = False


def _runs(text: str, marks: Sequence[Mark], formats: str = "", look: Look = ()) -> Iterator[Run]:
    for index, piece in enumerate(MARK.split(text)):
        if index % 2:
            mark = marks[int(piece)]
            own = (formats, look) if mark.kind == "field" else ("", ())
            yield Run(mark.kind, mark.words, *own, mark.name, mark.example)
        elif piece:
            yield Run("text", piece, formats, look)


def of_text(text: str, marks: Sequence[Mark]) -> Reading:
    return Reading([Passage(tuple(_runs(line, marks))) for line in text.split("\n") if line.strip()])


@dataclass
class _Element:
    tag: str
    formats: frozenset[str] = frozenset()
    look: Look = ()
    is_hidden: bool = False
    depth: int = 0
    target: str = ""
    # In a numbered list, the number of the next item.
    number: int | None = None

    @cached_property
    def all_formats(self) -> str:
        is_hidden = self.is_hidden or styling.is_unreadable(dict(self.look))
        return " ".join(sorted(self.formats | ({"hidden"} if is_hidden else set())))


def _number(text: str | None, otherwise: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else otherwise


class _Reader(HTMLParser):
    def __init__(self, marks: Sequence[Mark], images: Mapping[str, str]) -> None:
        super().__init__()
        self.reading = Reading()
        self._marks, self._images = marks, images
        self._open = [_Element("")]
        self._open_tags = Counter[str]()
        self._runs: list[Run] = []
        self._hiding: set[str] = set()
        self._is_hidden = self._is_in_row = False

    def _spelt(self, text: str) -> str:
        return MARK.sub(lambda found: f"[{self._marks[int(found[1])].words}]", text)

    def _code(self, text: str) -> str:
        if any(self._marks[int(number)].kind == "condition" for number in MARK.findall(text)):
            self.reading.has_condition_in_code = True
        return self._spelt(text)

    def end_passage(self) -> None:
        runs = self._runs
        if all(run.kind == "bullet" for run in runs):
            return
        if runs[-1].kind == "text":
            runs[-1] = runs[-1]._replace(text=runs[-1].text.rstrip(" \n"))
        if any(_VISIBLE.search(run.text) for run in runs if run.kind not in ("cell", "bullet")):
            self.reading.passages.append(
                Passage(tuple(run for run in runs if run.text), self._open[-1].depth)
            )
        self._runs, self._is_hidden, self._is_in_row = [], False, False

    def _enter(self, tag: str, attributes: dict[str, str]) -> _Element:
        outer = self._open[-1]
        own = {
            name: value for name, value in attributes.items() if name not in ("href", "src", "alt", "style")
        }
        own |= styling.declarations(attributes.get("style", ""))
        own = {self._code(name): self._code(value) for name, value in own.items()}
        self.reading.styling.update(own.items())
        names = {f"#{own.get('id')}", *(f".{name}" for name in own.get("class", "").split())}
        for other_name in ("bgcolor", "background"):
            if other_name in own:
                own.setdefault("background-color", own.pop(other_name))
        return _Element(
            tag,
            outer.formats | {_FORMATS[tag]} if tag in _FORMATS else outer.formats,
            tuple((dict(outer.look) | own).items())[:_MOST_IN_A_LOOK] if own else outer.look,
            outer.is_hidden or tag == "title" or styling.hides_contents(own) or bool(names & self._hiding),
            outer.depth + (tag in ("ul", "ol")),
            self._spelt(attributes.get("href", "")).strip(),
            _number(attributes.get("start"), 1) if tag == "ol" else None,
        )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # A browser takes the first of two attributes with one name.
        attributes = {name: value or "" for name, value in reversed(attrs)}
        if tag in _CLOSED_BY_THE_NEXT and self._open[-1].tag == tag:
            self.handle_endtag(tag)
        if tag in _BLOCKS:
            self.end_passage()
        outer, element = self._open[-1], self._enter(self._code(tag), attributes)
        if tag == "tr":
            self._is_in_row = False
        elif tag in ("td", "th"):
            if self._is_in_row or self._runs:
                self._runs.append(Run("cell", " | "))
            self._is_in_row = True
        elif tag == "li":
            self._runs = [Run("bullet", self._bullet(outer, attributes.get("value")))]
        elif tag == "br" and self._runs:
            self._runs.append(Run("text", "\n"))
        elif tag == "hr":
            self.reading.passages.append(Passage((Run("remark", "A dividing line"),)))
        elif tag == "img":
            words = self._spelt(attributes.get("alt", ""))
            self._runs.append(
                Run("image", self._image(attributes.get("src", ""), words), "", element.look, words)
            )
        elif source := attributes.get("src") or (tag in _EMPTY and element.target):
            self.reading.styling.add((f"{tag} from", self._spelt(str(source))))
        if tag not in _EMPTY:
            self._open.append(element)
            self._open_tags[element.tag] += 1

    def _bullet(self, listing: _Element, value: str | None) -> str:
        if listing.number is None:
            return "• "
        listing.number = _number(value, listing.number) + 1
        return f"{listing.number - 1}. "

    def _image(self, source: str, words: str) -> str:
        origin = self._images.get(source) or self._spelt(source)
        return f"Image “{words}”: {origin}" if words else f"Image: {origin}"

    def handle_endtag(self, tag: str) -> None:
        while self._open_tags[tag]:
            element = self._open[-1]
            if element.target and not (
                self._runs and self._runs[-1].text == element.target.removeprefix("mailto:")
            ):
                self._runs.append(Run("link-target", element.target))
            if element.tag in _BLOCKS:
                self.end_passage()
            self._open_tags[self._open.pop().tag] -= 1
            if element.tag == tag:
                return

    def handle_data(self, data: str) -> None:
        element = self._open[-1]
        if element.tag == "style":
            self._hiding |= styling.hiding_selectors(data)
            for selector, style in styling.rules(self._code(data)):
                self.reading.styling.update(
                    (f"for {selector}, {name}", value) for name, value in style.items()
                )
            return
        if element.tag == "script":
            self.reading.styling.add(("the script", self._code(data)))
            return
        text, last = _SPACE.sub(" ", data), self._runs[-1] if self._runs else None
        if last is None or last.text.endswith((" ", "\n")):
            text = text.lstrip(" ")
        if _VISIBLE.search(text):
            is_hidden = "hidden" in element.all_formats
            if is_hidden and not self._is_hidden:
                self._runs.append(Run("remark", "Hidden text:"))
            self._is_hidden = is_hidden
        self._runs += _runs(text, self._marks, element.all_formats, element.look)

    def handle_comment(self, data: str) -> None:
        # Outlook shows what these hold, and a condition may decide whether a comment is one.
        if data.startswith("[if") or MARK.search(data):
            inner = _Reader(self._marks, self._images)
            inner.read(data.partition("]>")[2].removesuffix("<![endif]") if data.startswith("[if") else data)
            remark = Run(
                "remark", "Only in Outlook:" if data.startswith("[if") else "In a comment of the HTML:"
            )
            if inner.reading.passages:
                self.end_passage()
            self.reading.passages += [Passage((remark, *each.runs)) for each in inner.reading.passages]
            self.reading.styling |= inner.reading.styling
            self.reading.has_condition_in_code |= inner.reading.has_condition_in_code

    def read(self, html: str) -> None:
        self.feed(html)
        self.close()
        self.handle_endtag("a")
        self.end_passage()


def of_html(html: str, marks: Sequence[Mark], images: Mapping[str, str]) -> Reading:
    """`images` has the words for each image that travels with the email, by its address there."""
    reader = _Reader(marks, images)
    reader.read(html)
    return reader.reading
