"""Runs Liquid so that data stays out of the wording until Markdown has been read.

The result is a skeleton: the author's text, with a numbered slot where each value goes. Markdown only ever
sees the skeleton, so data cannot become markup, and notices with the same skeleton share one conversion.
"""

import re
import secrets
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, RenderContext
from liquid.builtin.output import Output, OutputNode
from liquid.exceptions import LiquidError, LiquidInterrupt, LiquidSyntaxError
from liquid.stringify import to_liquid_string
from liquid.undefined import FalsyStrictUndefined

from notifications.content.engine import blanks, limits
from notifications.content.engine.filters import ARITHMETIC, FILTERS, numbers_only, sum_filter
from notifications.content.engine.limits import MAX_LOOP_ITERATIONS, MAX_OUTPUT_CHARACTERS

# Letters and digits alone, so that Markdown leaves a slot as it is, also inside a link.
_MARK = "slot" + secrets.token_hex(6)
_SLOT = re.compile(rf"{_MARK}(\d+)x")
# These write output of their own, or read other files.
_REMOVED_TAGS = (
    "cycle",
    "decrement",
    "echo",
    "ifchanged",
    "include",
    "increment",
    "liquid",
    "render",
    "tablerow",
)
# These make HTML, which would only be shown as text.
_REMOVED_FILTERS = ("newline_to_br", "safe")


class _Recorder:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.values: list[str] = []
        self.size = 0

    def write(self, text: str) -> int:
        self.pieces.append(text)
        return self._count(text)

    def hold(self, value: str) -> int:
        # An empty value gets a slot too, or the stars around it would join into a rule.
        self.pieces.append(f"{_MARK}{len(self.values)}x")
        self.values.append(value)
        return self._count(value or " ")

    def _count(self, text: str) -> int:
        self.size += len(text)
        if self.size > MAX_OUTPUT_CHARACTERS:
            raise limits.too_long()
        return len(text)


class _SlotNode(OutputNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        value = to_liquid_string(self.expression.evaluate(context), autoescape=False)
        # Inside `capture` the buffer is Liquid's own, and what it holds becomes a value in turn.
        return buffer.hold(value) if isinstance(buffer, _Recorder) else buffer.write(value)


class _SlotOutput(Output):
    node_class = _SlotNode


class _Environment(Environment):
    loop_iteration_limit = MAX_LOOP_ITERATIONS
    local_namespace_limit = 4 * MAX_OUTPUT_CHARACTERS
    output_stream_limit = MAX_OUTPUT_CHARACTERS
    suppress_blank_control_flow_blocks = False

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters(extra=extra)
        self.add_tag(_SlotOutput)
        self.filters["sum"] = sum_filter
        self.filters.update({name: numbers_only(self.filters[name]) for name in ARITHMETIC})
        self.filters.update({name: limits.bounded(name, each) for name, each in self.filters.items()})
        self.filters.update(FILTERS)
        for tag in _REMOVED_TAGS:
            del self.tags[tag]
        for name in _REMOVED_FILTERS:
            self.filters.pop(name, None)


limits.bound_ranges()
blanks.count_nothing_as_blank()
ENVIRONMENT = _Environment(undefined=FalsyStrictUndefined)


def run(template: BoundTemplate, variables: dict[str, Any]) -> tuple[str, list[str]]:
    """Return the skeleton and the values for its slots."""
    recorder: Any = _Recorder()
    context = limits.BoundedContext(template, globals=variables)
    # Not by `template.render`, which would put a variable of its own over data named "partial".
    for node in template.nodes:
        try:
            node.render(context, recorder)
        except LiquidInterrupt as interrupt:
            raise LiquidSyntaxError(f"'{interrupt}' stands outside a loop", token=node.token) from None
        except LiquidError as error:
            error.token = error.token or node.token
            raise
    return "".join(recorder.pieces), recorder.values


def to_format_string(skeleton: str) -> str:
    """The skeleton as a string whose `format` method takes the values."""
    return _SLOT.sub(r"{\1}", skeleton.replace("{", "{{").replace("}", "}}"))


def has_slot(text: str) -> bool:
    return _MARK in text


def slots_in(text: str) -> set[int]:
    return set(map(int, _SLOT.findall(text)))


def line_of(slot: int, skeleton: str) -> int:
    return skeleton.count("\n", 0, skeleton.index(f"{_MARK}{slot}x")) + 1
