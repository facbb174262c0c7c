"""Takes the markup out of wording whose branches are marked, which leaves what a recipient may see or follow."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import accumulate

from notifications.content.house_rules.branches import CLOSE, OPEN, OR, Run, runs_of

# Stands for & while the HTML is parsed, since decoding entities would move the offsets.
_AMPERSAND = "\x0e"
_INLINE = {
    *("a", "abbr", "b", "bdi", "big", "code", "del", "em", "font", "i", "ins", "mark", "s", "small", "span"),
    *("strike", "strong", "u", "wbr"),
}
_MARKDOWN = re.compile(
    r"!\[(?P<alt>[^\[\]]*+)\]\([^()]*+\)|\]\((?P<target>[^)\]]*+)[)\]]|\[(?=[^\[\]]*+\]\()|\*\*|^#+(?= )",
    re.MULTILINE,
)
_BRANCH = re.compile(f"[{OPEN}{OR}{CLOSE}]")


@dataclass
class VisibleText:
    runs: list[Run] = field(default_factory=list)
    # Images' descriptions and the like, which stand outside the sentences around them.
    labels: list[list[Run]] = field(default_factory=list)
    link_targets: list[list[Run]] = field(default_factory=list)


def _decoded(text: str, offset: int) -> Iterator[Run]:
    return (
        Run(html.unescape(run.text.replace(_AMPERSAND, "&")), run.offset) for run in runs_of(text, offset)
    )


class _Reader(HTMLParser):
    def __init__(self, text: str, start: int, found: VisibleText) -> None:
        super().__init__()
        self.found = found
        self.line_starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=start))

    @property
    def position(self) -> int:
        line, column = self.getpos()
        return self.line_starts[line - 1] + column

    def skip(self, text: str) -> None:
        """A branch may start in what is not seen, and end outside it."""
        self.found.runs += [Run(mark, self.position) for mark in _BRANCH.findall(text)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        source = self.get_starttag_text() or ""
        self.skip(source)
        for name, value in attrs:
            is_link = name.endswith(("href", "action")) and tag != "link"
            if value and (is_link or name in ("alt", "title", "aria-label")):
                runs = list(_decoded(value, self.position + max(source.find(value), 0)))
                (self.found.link_targets if is_link else self.found.labels).append(runs)
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _INLINE:
            self.found.runs.append(Run(" ", self.position))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem in ("script", "style"):
            self.skip(data)
            return
        start, end = self.position, 0
        for markup in _MARKDOWN.finditer(data):
            self.found.runs += _decoded(data[end : markup.start()], start + end)
            self.skip(markup[0])
            end = markup.end()
            for name, kept in (("alt", self.found.labels), ("target", self.found.link_targets)):
                if markup[name]:
                    kept.append(list(_decoded(markup[name], start + markup.start(name))))
        self.found.runs += _decoded(data[end:], start + end)

    def handle_comment(self, data: str) -> None:
        condition, _, inner = data.partition(">")
        if not condition.startswith("[if"):
            self.skip(data)
            return
        # Only Outlook shows this.
        self.found.runs += [Run(OPEN, self.position), Run(OR, self.position)]
        _read(
            inner.removesuffix("<![endif]").removesuffix("<!"),
            self.position + len(f"<!--{condition}>"),
            self.found,
        )
        self.found.runs += [Run(CLOSE, self.position)]


def _read(text: str, start: int, found: VisibleText) -> None:
    reader = _Reader(text, start, found)
    reader.feed(text)
    reader.close()


def read(text: str) -> VisibleText:
    """`text` is HTML, whose own text may hold Markdown."""
    found = VisibleText()
    _read(text.replace("&", _AMPERSAND), 0, found)
    return found
