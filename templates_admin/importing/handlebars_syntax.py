"""Reads Handlebars into a tree. A tag that fits nowhere is kept, so that it can be reported."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from notifications.core.errors import Refused

MAX_TAGS = 5000
MAX_NESTING = 10
_MAX_BRANCHES = 100

TAG = r"\{\{\{\{[^{}]+\}\}\}\}|\{\{~?\{[^{}]+\}~?\}\}|\{\{[^{}]+\}\}"
_TOKEN = re.compile(
    rf"(?P<slashes>\\{{0,2}})(?P<tag>\{{\{{~?!--.*?(?:--~?\}}\}}|\Z)|\{{\{{~?!.*?(?:\}}\}}|\Z)|{TAG}|\{{\{{)",
    re.DOTALL,
)
_PARTS = re.compile(r"(#>|#\*|[!#^/>&*]|else\b|)\s*(.*)", re.DOTALL)


@dataclass(eq=False)
class Tag:
    source: str
    place: str
    # What it opens with, such as "#", "/", "else" or "{" for triple braces. Empty for a field or a helper.
    sign: str = field(init=False)
    rest: str = field(init=False)

    def __post_init__(self) -> None:
        inside = self.source[2:-2].strip("~").strip()
        if inside.startswith("{{"):
            self.sign, self.rest = "{{", inside
        elif inside.startswith("{"):
            self.sign, self.rest = "{", inside[1:-1].strip()
        elif parts := _PARTS.fullmatch(inside):
            self.sign, self.rest = ("else", "") if inside == "^" else parts.groups()

    @property
    def name(self) -> str:
        return next(iter(self.rest.split()), "")

    @property
    def is_value(self) -> bool:
        return self.sign in ("", "{", "&")


@dataclass
class Block:
    # The tag that opens it and each `else`, with what follows.
    branches: list[tuple[Tag, list["Node"]]]
    end: Tag | None = None


Piece = str | Tag
Node = str | Tag | Block


def split(text: str, first_line: int = 1) -> Iterator[Piece]:
    position, line, strips = 0, first_line, False
    for found in _TOKEN.finditer(text):
        before, source = text[position : found.start()], found["tag"]
        line += before.count("\n")
        before = before.lstrip() if strips else before
        if found["slashes"] == "\\":
            yield before + source
        elif "!" in source[:4] and not source.endswith("}}"):
            raise Refused(f"The comment in line {line} is never closed.")
        else:
            yield (before.rstrip() if source.startswith("{{~") else before) + found["slashes"][1:]
            yield Tag(source, f"line {line}")
        position, strips = found.end(), source.endswith("~}}")
        line += source.count("\n")
    yield text[position:].lstrip() if strips else text[position:]


def parse(pieces: Iterable[Piece]) -> list[Node]:
    top: list[Node] = []
    open_blocks: list[Block] = []
    tags = 0
    for piece in pieces:
        nodes = open_blocks[-1].branches[-1][1] if open_blocks else top
        if isinstance(piece, str):
            nodes.append(piece)
            continue
        names = [block.branches[0][0].name for block in open_blocks]
        if piece.sign in ("#", "^", "#>", "#*"):
            open_blocks.append(Block([(piece, [])]))
            nodes.append(open_blocks[-1])
        elif piece.sign == "else" and open_blocks:
            open_blocks[-1].branches.append((piece, []))
        elif piece.sign == "/" and piece.name in names:
            while (closed := open_blocks.pop()).branches[0][0].name != piece.name:
                pass
            closed.end = piece
        else:
            nodes.append(piece)
        tags += 1
        _check_limits(piece, tags, open_blocks)
    return top


def _check_limits(tag: Tag, tags: int, open_blocks: list[Block]) -> None:
    if tags > MAX_TAGS:
        raise Refused(f"The file has over {MAX_TAGS:,} fields and tags.")
    if len(open_blocks) > MAX_NESTING:
        raise Refused(f"In {tag.place}, blocks are nested over {MAX_NESTING} deep. Is one never closed?")
    if sum(len(block.branches) for block in open_blocks) > _MAX_BRANCHES:
        raise Refused(f"In {tag.place}, a block has over {_MAX_BRANCHES} branches.")
