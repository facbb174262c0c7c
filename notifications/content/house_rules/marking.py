"""Writes Liquid out as text in which marks stand for its branches, data and clauses."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from liquid import BoundTemplate, Node
from liquid.ast import BlockNode
from liquid.builtin.expressions import FilteredExpression, Literal, Path
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.assign_tag import AssignNode
from liquid.builtin.tags.capture_tag import CaptureNode
from liquid.builtin.tags.case_tag import CaseNode
from liquid.builtin.tags.for_tag import ForNode
from liquid.builtin.tags.if_tag import IfNode
from liquid.builtin.tags.unless_tag import UnlessNode
from liquid.expression import Expression

from notifications.content.checks.static_analysis import DataPath
from notifications.content.engine.expressions import child_nodes
from notifications.content.engine.skeleton import ClauseNode, TextNode, line_at
from notifications.content.engine.slots import AFTER_TAG, CONTENT
from notifications.content.house_rules.branches import CLAUSE, CLOSE, DATA, LINK, OPEN, OR, TooInvolved

_MAX_CHARACTERS = 2_000_000
_MAX_CHOICES = 50
_CONTROL = re.compile("[\x01-\x08\x0e]")
# These change neither the words nor the host.
_HARMLESS = {
    "capitalize",
    "downcase",
    "upcase",
    "escape",
    "escape_once",
    "strip",
    "lstrip",
    "rstrip",
    "squish",
}
# These write their last argument into the text.
_INSERTING = {"join", "replace", "replace_first", "replace_last"}
# The characters that a pattern fixes at the start of a value.
_FIXED_START = re.compile(r"\^((?:(?:[\w:/@-]|\\[./:-])(?![?*+{]))*)")
_GROUP = re.compile(r"\\.|\[(?:\\.|[^]\\])*]|\((?:\\.|[^()\\\[]|\[(?:\\.|[^]\\])*])*\)")


class Piece(NamedTuple):
    text: str
    line: int


@dataclass(frozen=True)
class _Field:
    """A place in the data. `schema` is the one that every value there must meet."""

    schema: Any
    samples: list[Any]

    def step(self, name: object) -> "_Field":
        schema, data = self.schema if isinstance(self.schema, dict) else {}, DataPath({}, [], self.samples)
        if isinstance(name, str) and name not in ("first", "last"):
            return _Field(schema.get("properties", {}).get(name), data.field(name).samples)
        return _Field(None if "prefixItems" in schema else schema.get("items"), data.item().samples)

    def spellings(self) -> list[str]:
        schema = self.schema if isinstance(self.schema, dict) else {}
        choices = [schema["const"]] if "const" in schema else schema.get("enum")
        if isinstance(choices, list) and 0 < len(choices) <= _MAX_CHOICES:
            return [_as_text(choice) for choice in choices]
        pattern = str(schema.get("pattern", "")).replace("^https?:", "^https:")
        if (fixed := _FIXED_START.match(pattern)) and fixed[1] and "|" not in _GROUP.sub("", pattern):
            return [fixed[1].replace("\\", "") + ("" if pattern == f"{fixed[0]}$" else DATA)]
        is_link = any(str(each).lower().startswith(("https://", "http://")) for each in self.samples)
        return [LINK if is_link or schema.get("format") in ("uri", "iri") else DATA]


def _as_text(value: object) -> str:
    return html.escape(_CONTROL.sub(" ", "" if value is None else str(value)).replace("\n", " "))


def _one_of(choices: Iterable[list[Piece]], line: int) -> list[Piece]:
    pieces: list[Piece] = []
    for choice in choices:
        pieces += [Piece(OR if pieces else OPEN, line), *choice]
    return [*pieces, Piece(CLOSE, line)]


class _Writer:
    def __init__(self, template: BoundTemplate, data: _Field) -> None:
        self.template, self.data = template, data
        self.variables: dict[str, list[Piece] | _Field] = {}
        self.size = 0

    def counted(self, pieces: list[Piece]) -> list[Piece]:
        """Variables that are made of each other can double the text at each step."""
        self.size += sum(len(piece.text) + 1 for piece in pieces)
        if self.size > _MAX_CHARACTERS:
            raise TooInvolved
        return pieces

    def write(self, nodes: Iterable[Node], is_html: bool) -> list[Piece]:
        return [piece for node in nodes for piece in self.node(node, is_html)]

    def node(self, node: Node, is_html: bool) -> list[Piece]:
        if isinstance(node, TextNode):
            text = _CONTROL.sub(" ", node.text).replace(AFTER_TAG, "").replace(CONTENT, f" {DATA} ")
            return self.counted([Piece(text if is_html else text.replace("<", "&lt;"), node.line)])
        line, children = line_at(node.token), child_nodes(node, self.template)
        if isinstance(node, OutputNode):
            return self.printed(self.value(node.expression, line), line)
        if isinstance(node, AssignNode):
            self.variables[node.name] = self.value(node.expression, line)
        elif isinstance(node, CaptureNode):
            self.variables[node.name] = self.write(children, is_html)
        elif isinstance(node, ClauseNode):
            mark = Piece(f"{CLAUSE}{node.key}{CLAUSE}", line)
            return _one_of([[mark, *self.write(children, is_html=False)]], line)
        elif isinstance(node, ForNode):
            return self.loop(node, children, is_html)
        elif isinstance(node, IfNode | UnlessNode | CaseNode):
            has_else = node.default if not isinstance(node, CaseNode) else BlockNode in map(type, children)
            return self.branches(children, line, is_html, may_skip=not has_else)
        else:
            return self.write(children, is_html)
        return []

    def branches(self, blocks: list[Node], line: int, is_html: bool, *, may_skip: bool) -> list[Piece]:
        before, written, outcomes = self.variables, [], []
        for nodes in [[block] for block in blocks] + [[]] * may_skip:
            self.variables = dict(before)
            written.append(self.write(nodes, is_html))
            outcomes.append(self.variables)
        self.variables = {}
        for name in {name for outcome in outcomes for name in outcome}:
            values = [outcome.get(name, self.data.step(name)) for outcome in outcomes]
            is_same = all(value is values[0] for value in values)
            self.variables[name] = (
                values[0] if is_same else _one_of([self.printed(v, line) for v in values], line)
            )
        return _one_of(written, line)

    def loop(self, node: ForNode, blocks: list[Node], is_html: bool) -> list[Piece]:
        name, line = node.expression.identifier, line_at(node.token)
        items, outer = self.value(node.expression.iterable, line), self.variables.pop(name, None)
        self.variables[name] = items.step(0) if isinstance(items, _Field) else items
        before = self.variables
        pieces = self.branches(blocks, line, is_html, may_skip=True)
        if self.variables != before:
            # A later turn sees what an earlier one assigned.
            pieces = self.branches(blocks, line, is_html, may_skip=True)
        del self.variables[name]
        self.variables |= {} if outer is None else {name: outer}
        return pieces

    def printed(self, value: list[Piece] | _Field, line: int) -> list[Piece]:
        choices = (
            [[Piece(text, line)] for text in value.spellings()] if isinstance(value, _Field) else [value]
        )
        return self.counted(_one_of(choices, line))

    def value(self, expression: Expression, line: int) -> list[Piece] | _Field:
        if isinstance(expression, Literal):
            return [Piece(_as_text(expression.value), line)]
        if isinstance(expression, Path):
            name, *steps = expression.path
            value = self.variables.get(str(name), self.data.step(name))
            for step in steps:
                value = value.step(step) if isinstance(value, _Field) else self.changed(value, line)
            return value
        if not isinstance(expression, FilteredExpression):
            return _Field(None, [])
        value = self.value(expression.left, line)
        for applied in (each for each in expression.filters or () if each.name not in _HARMLESS):
            given = [self.printed(self.value(argument.value, line), line) for argument in applied.args]
            text = self.printed(value, line)
            if given and applied.name in ("append", "prepend"):
                value = [*text, *given[0]] if applied.name == "append" else [*given[0], *text]
            elif given and applied.name == "default":
                value = _one_of([text, given[0]], line)
            else:
                value = self.changed(text, line, *given[-1:] * (applied.name in _INSERTING))
        return value

    def changed(self, text: list[Piece], line: int, *inserted: list[Piece]) -> list[Piece]:
        """What a filter may make of the text: the same, what it inserts, or anything."""
        may_be_link = any(LINK in piece.text or "://" in piece.text for piece in text)
        return _one_of([text, *inserted, [Piece(LINK if may_be_link else DATA, line)]], line)


def write_out(
    template: BoundTemplate, contract: dict[str, Any], samples: list[Any], *, is_html: bool
) -> list[Piece]:
    """As HTML, also if the wording is not. Raises `TooInvolved`."""
    return _Writer(template, _Field(contract, samples)).write(template.nodes, is_html)
