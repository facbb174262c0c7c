"""Runs Liquid so that data stays out of the wording until Markdown has been read.

The result is a skeleton: the author's text, with a numbered slot where each value goes. Markdown only ever
sees the skeleton, so data cannot become markup, and notices with the same skeleton share one conversion.
"""

import re
import secrets
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, Node, RenderContext
from liquid.ast import BlockNode
from liquid.builtin.content import ContentNode, Literal
from liquid.builtin.output import Output, OutputNode
from liquid.builtin.tags.capture_tag import CaptureNode, CaptureTag
from liquid.exceptions import LiquidError, LiquidInterrupt, LiquidSyntaxError
from liquid.filter import with_context
from liquid.parser import get_parser
from liquid.stream import TokenStream
from liquid.stringify import to_liquid_string
from liquid.tag import Tag
from liquid.token import TOKEN_EXPRESSION, TOKEN_TAG, Token
from liquid.undefined import FalsyStrictUndefined

from notifications.content.engine import arithmetic, expressions, filters, limits, links, markdown
from notifications.content.engine.limits import MAX_LOOP_ITERATIONS, MAX_OUTPUT_CHARACTERS
from notifications.content.engine.slots import AFTER_TAG, SLOT, cached_format_string, slot

LOOKS_LIKE_HTML = re.compile(r"</?[a-z][^<>]*>|&#?\w+;", re.IGNORECASE)
_REST_OF_LINE = re.compile(r"[ \t]*\n")
# The block that a clause's text is written out in. Nobody can type it.
CLAUSE_TAG = "clause" + secrets.token_hex(6)
_QUOTED_KEY = re.compile(r"""(["'])[\w-]+\1""")
_COLLECTIONS = (dict, list, tuple, range)
BARE = "A list or an object would be sent as code or run together. Use join, a for loop or one of its fields."
# These read their input and arguments as text.
TEXT_FILTERS = (
    *("append", "prepend", "capitalize", "downcase", "upcase", "truncate", "truncatewords", "split", "join"),
    *("strip", "lstrip", "rstrip", "squish", "strip_html", "strip_newlines", "url_encode", "url_decode"),
    *("remove", "remove_first", "remove_last", "replace", "replace_first", "replace_last", "escapejs"),
    *("base64_encode", "base64_url_safe_encode"),
)
# These write output of their own, or read other files.
_REMOVED_TAGS = (
    "cycle",
    "decrement",
    "echo",
    "ifchanged",
    "include",
    "increment",
    "liquid",
    "tablerow",
)
# These make HTML, which would only be shown as text.
_REMOVED_FILTERS = ("newline_to_br", "safe")


def line_of(source: str, index: int) -> int:
    return source.count("\n", 0, index) + 1


def line_at(token: Token) -> int:
    return line_of(token.source, token.start_index)


class Skeleton:
    """Takes the place of Liquid's output buffer."""

    def __init__(self, *, is_html: bool = False, is_markup: bool = False) -> None:
        self.is_html, self.is_markup = is_html, is_markup
        # The skeleton of each clause whose markup was read apart, since this text takes none.
        self.clauses: list[Skeleton] = []
        self.values: list[str] = []
        # What is valid but would go out wrong, each with its line in the wording.
        self.problems: list[tuple[int, str]] = []
        self._pieces: list[str] = []
        self._nodes: list[Node] = []
        self._size = 0

    @property
    def frame(self) -> str:
        return "".join(self._pieces)

    def write_text(self, text: str, node: Node) -> int:
        self._pieces.append(text)
        self._nodes.append(node)
        return self._count(text)

    def write_value(self, value: str, node: Node) -> int:
        if self.is_html and isinstance(value, _CapturedHtml):
            return value.skeleton.copy_into(self)
        # An empty value gets a slot too, or the stars around it would be left as text.
        self._pieces.append(slot(len(self.values)))
        self._nodes.append(node)
        self.values.append(value)
        return self._count(value or " ")

    def _count(self, text: str) -> int:
        self._size += len(text)
        if self._size > MAX_OUTPUT_CHARACTERS:
            raise limits.too_long()
        return len(text)

    def copy_into(self, other: "Skeleton") -> int:
        values = iter(self.values)
        return sum(
            other.write_value(next(values), node)
            if isinstance(node, OutputNode)
            else other.write_text(piece, node)
            for piece, node in zip(self._pieces, self._nodes, strict=True)
        )

    def write_clause(self, clause: "Skeleton", node: Node) -> None:
        """Writes it as HTML or as text. Its values stay slots."""
        self.clauses.append(clause)
        statements = [each for each in clause._nodes if isinstance(each, OutputNode)]
        for index, piece in enumerate(
            SLOT.split(markdown.convert_clause(clause.frame, as_html=self.is_html))
        ):
            if index % 2:
                self.write_value(str(clause.values[int(piece)]), statements[int(piece)])
            else:
                self.write_text(piece, node)

    def as_text(self, *, strip: bool = False) -> str:
        frame = self.frame.replace(AFTER_TAG, "")
        frame = frame.strip() if strip else frame
        return cached_format_string(frame).format(*links.in_plain_text(frame).encode(self.values))

    def statement_of(self, number: int) -> Token:
        """The `{{ }}` that gave this slot its value."""
        return self._nodes[self._pieces.index(slot(number))].token

    def source_lines(self) -> dict[int, int]:
        """For each line of the frame that is not empty, counted from 0, the line of the wording that starts it."""
        lines: dict[int, int] = {}
        number = 0
        for piece, node in zip(self._pieces, self._nodes, strict=True):
            first = node.line if isinstance(node, TextNode) else 0
            for offset, text in enumerate(piece.split("\n")):
                if number + offset not in lines and text.strip(f" \t{AFTER_TAG}"):
                    lines[number + offset] = first + offset if first else line_at(node.token)
            number += piece.count("\n")
        return lines


class _CapturedHtml(str):
    """What `capture` took from an own HTML part. Printed, it is the author's HTML again, and is not escaped."""

    skeleton: Skeleton


class _Context(limits.BoundedContext):
    skeleton: Skeleton
    # The filter that is being applied.
    _token: Token

    def filter(self, name: str, token: Any) -> Callable[..., object]:
        self._token = token
        return super().filter(name, token)

    def note(self, message: str, token: Token | None = None) -> None:
        self.skeleton.problems.append((line_at(token or self._token), message))


class TextNode(ContentNode):
    def __init__(self, token: Token, text: str) -> None:
        # The token starts before what `raw` and `-%}` leave out.
        start = token.source.find(text, token.start_index)
        ends_line = token.source.endswith("%}", 0, start) and _REST_OF_LINE.match(text)
        super().__init__(token, text.replace("\n", f"{AFTER_TAG}\n", 1) if ends_line else text)
        self._start = start

    @property
    def line(self) -> int:
        return self.token.source.count("\n", 0, self._start) + 1

    def render_to_output(self, _: RenderContext, buffer: Any) -> int:
        return int(buffer.write_text(self.text, self))


class _SlotNode(OutputNode):
    def render_to_output(self, context: Any, buffer: Any) -> int:
        try:
            value = self.expression.evaluate(context)
        except LiquidError as error:
            # A filter's error has no place, and would get that of the outermost block.
            if error.token is None or error.token.start_index < 0:
                error.token = self.token
            raise
        if not isinstance(value, str):
            if isinstance(value, _COLLECTIONS):
                context.note(BARE, self.token)
            value = _as_text(value)
        return int(buffer.write_value(value, self))


def _as_text(value: object) -> str:
    return arithmetic.float_text(value) if isinstance(value, float) else to_liquid_string(value, False)


def _spelt(value: object) -> object:
    """As it is printed. Liquid's filters would use Python's spelling: None, True and 1e-07."""
    return _as_text(value) if value is None or isinstance(value, bool | float) else value


class _CaptureNode(CaptureNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        inner: Any = Skeleton(is_html=context.skeleton.is_html)
        self.block.render(context, inner)
        text = links.made_from(inner.as_text(), inner.values)
        if inner.is_html and LOOKS_LIKE_HTML.search(inner.frame):
            text = _CapturedHtml(text)
            text.skeleton = inner
        context.skeleton.clauses += inner.clauses
        context.assign(self.name, text)
        return 0


class ClauseNode(Node):
    """A clause, written out where `render` named it."""

    def __init__(self, token: Token, key: str, block: BlockNode | None) -> None:
        super().__init__(token)
        self.key, self.block, self.blank = key, block, False

    def children(self, static_context: RenderContext, *, include_partials: bool = True) -> Iterator[Node]:
        if self.block:
            yield self.block

    def render_to_output(self, context: RenderContext, buffer: Any) -> int:
        if self.block is None:
            raise LiquidSyntaxError(f"there is no clause “{self.key}”", token=self.token)
        if buffer.is_markup:
            return self.block.render(context, buffer)
        clause: Any = Skeleton(is_markup=True)
        try:
            return self.block.render(context, clause)
        finally:
            # Also what it wrote before a `break`.
            buffer.write_clause(clause, self)


class _RenderTag(Tag):
    """As it is typed. `shared.Expansion` replaces it before wording is rendered."""

    name, block = "render", False

    def parse(self, stream: TokenStream) -> ClauseNode:
        token = stream.eat(TOKEN_TAG)
        if stream.current.kind != TOKEN_EXPRESSION or not _QUOTED_KEY.fullmatch(stream.current.value):
            raise LiquidSyntaxError(
                'render takes only a clause\'s key, as in {% render "legal-footer" %}', token=token
            )
        return ClauseNode(token, stream.current.value[1:-1], None)


class _ClauseTag(Tag):
    name, end = CLAUSE_TAG, f"end{CLAUSE_TAG}"

    def parse(self, stream: TokenStream) -> ClauseNode:
        token, key = stream.eat(TOKEN_TAG), stream.eat(TOKEN_EXPRESSION).value[1:-1]
        return ClauseNode(token, key, get_parser(self.env).parse_block(stream, (self.end,)))


class _TextTag(Literal):
    node_class = TextNode


class _SlotTag(Output):
    node_class = _SlotNode


class _CaptureTag(CaptureTag):
    node_class = _CaptureNode


def _text_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Notes what should not be read as text, and keeps track of what is encoded."""

    @with_context
    @wraps(function)
    def apply(value: object, *arguments: object, context: _Context, **options: object) -> object:
        texts = (*(value if name == "join" and isinstance(value, list | range) else [value]), *arguments)
        for text in texts:
            if isinstance(text, _COLLECTIONS):
                context.note(BARE)
            elif isinstance(text, _CapturedHtml):
                context.note(f"After {name}, captured HTML would be shown as code. Print it without filters.")
        value = [*map(_spelt, value)] if name == "join" and isinstance(value, list) else _spelt(value)
        result = function(value, *(arguments if "truncate" in name else map(_spelt, arguments)), **options)
        return links.made_from(result, texts) if isinstance(result, str) and name != "url_decode" else result

    return apply


class _Environment(Environment):
    loop_iteration_limit = MAX_LOOP_ITERATIONS
    local_namespace_limit = 4 * MAX_OUTPUT_CHARACTERS
    output_stream_limit = MAX_OUTPUT_CHARACTERS
    suppress_blank_control_flow_blocks = False

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters(extra=extra)
        for own in (_TextTag, _SlotTag, _CaptureTag, _RenderTag, _ClauseTag):
            self.add_tag(own)
        self.filters["url_encode"] = links.url_encode
        self.filters.update({name: limits.bounded(name, each) for name, each in self.filters.items()})
        self.filters.update({name: _text_filter(name, self.filters[name]) for name in TEXT_FILTERS})
        self.filters.update({**arithmetic.FILTERS, **filters.FILTERS})
        for tag in _REMOVED_TAGS:
            del self.tags[tag]
        for name in _REMOVED_FILTERS:
            self.filters.pop(name, None)

    def from_string(self, source: str, *args: Any, **kwargs: Any) -> BoundTemplate:
        template = super().from_string(source, *args, **kwargs)
        expressions.adjust(template)
        return template


ENVIRONMENT = _Environment(undefined=FalsyStrictUndefined)


def run(
    template: BoundTemplate, variables: dict[str, Any], *, is_html: bool = False, is_markup: bool = False
) -> Skeleton:
    context = _Context(template, globals=variables)
    context.skeleton = Skeleton(is_html=is_html, is_markup=is_markup)
    buffer: Any = context.skeleton
    # Not by `template.render`, which would put a variable of its own over data named "partial".
    for node in template.nodes:
        try:
            node.render(context, buffer)
        except LiquidInterrupt as interrupt:
            raise LiquidSyntaxError(f"'{interrupt}' stands outside a loop", token=node.token) from None
        except LiquidError as error:
            error.token = error.token or node.token
            raise
    return context.skeleton
