"""Static analysis of Liquid: faults that show without rendering, and so also in branches that no sample takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from babel.numbers import is_currency
from liquid import BoundTemplate, Node
from liquid.ast import BlockNode
from liquid.builtin.expressions import Filter, FilteredExpression, Literal, Path
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.assign_tag import AssignNode
from liquid.builtin.tags.capture_tag import CaptureNode
from liquid.builtin.tags.case_tag import CaseNode
from liquid.builtin.tags.for_tag import ForNode
from liquid.expression import Expression
from liquid.token import TOKEN_CONTENT, TOKEN_EXPRESSION, TOKEN_OUTPUT, TOKEN_TAG

from notifications.content.checks.edge_cases import alternatives
from notifications.content.engine import arithmetic, date_patterns
from notifications.content.engine.expressions import all_nodes, all_terms, child_nodes
from notifications.content.engine.skeleton import BARE, ENVIRONMENT, LOOKS_LIKE_HTML, TEXT_FILTERS, line_at

_SINGLE = {"string", "number", "integer", "boolean"}


@dataclass(frozen=True)
class DataPath:
    """One path in the data, with its schemas and its sample values. Tells a list or object from a single value."""

    contract: dict[str, Any]
    schemas: list[Any]
    samples: list[Any]

    @property
    def _alternatives(self) -> list[dict[str, Any]]:
        # By identity, or references that lead back to themselves would multiply at each step.
        forms = {id(form): form for schema in self.schemas for form in alternatives(schema, self.contract)}
        return list(forms.values())

    def field(self, name: str) -> "DataPath":
        return replace(
            self,
            schemas=[
                form.get("properties", {}).get(name, form.get("additionalProperties"))
                for form in self._alternatives
            ],
            samples=[each.get(name) for each in self.samples if isinstance(each, dict)],
        )

    def item(self) -> "DataPath":
        return replace(
            self,
            schemas=[form.get("items") for form in self._alternatives],
            samples=[item for each in self.samples if isinstance(each, list) for item in each],
        )

    @property
    def is_collection(self) -> bool:
        """False if it can also be a single value, since the wording may tell the two apart."""
        kinds = {
            "array" if isinstance(each, dict | list) else "string"
            for each in self.samples
            if each is not None
        }
        for form in self._alternatives:
            kind = form.get("type", "object" if {"properties", "items"} & form.keys() else [])
            kinds.update([kind] if isinstance(kind, str) else kind)
        return bool(kinds & {"array", "object"}) and not kinds & _SINGLE


_REMAINDER = (
    "Is the remainder of this division meant to be dropped? If so, add | floor after it. To keep it, add"
    " | round: 2, or divide by a number with a point, such as 100.0."
)
_PASSES_NUMBERS_ON = {*arithmetic.FILTERS, "default"}
_KEEPS_SHAPE = {"default", "escape", "escape_once", "compact", "reject", "reverse", "sort", "uniq", "where"}
_ENDS = ("first", "last")


@dataclass(frozen=True)
class _Value:
    """What is known about a value before there is data."""

    # The lines of the divisions in it whose remainders may have been dropped.
    divisions: frozenset[int] = frozenset()
    is_fractional: bool = False
    # Its possible values, if they are all literals in the wording.
    literals: frozenset[Any] = frozenset()
    # The place in the data that it comes from.
    shape: DataPath | None = None

    def or_else(self, other: "_Value") -> "_Value":
        literals = self.literals | other.literals if self.literals and other.literals else frozenset()
        return _Value(self.divisions | other.divisions, self.is_fractional and other.is_fractional, literals)


class _Analyzer:
    """Follows values through filters and assignments."""

    def __init__(self, template: BoundTemplate, data: DataPath, is_html: bool) -> None:
        self.template, self.data, self.is_html = template, data, is_html
        self.faults: list[tuple[int, str]] = []
        self.assigned: dict[str, _Value] = {}

    def read(self, node: Node, *, in_loop: bool = False) -> None:
        if isinstance(node, AssignNode):
            self.assigned[node.name] = self._value(node.expression)
            return
        for expression in node.expressions():
            for term in [expression] if isinstance(node, OutputNode) else all_terms(expression):
                self._use(value := self._value(term))
                if isinstance(node, OutputNode):
                    self._use_as_text(value.shape, line_at(node.token))
        before = dict(self.assigned) if isinstance(node, BlockNode) else {}
        is_loop, outer = isinstance(node, ForNode), {}
        if isinstance(node, ForNode):
            name, items = node.expression.identifier, self._value(node.expression.iterable).shape
            outer = {name: self.assigned.get(name, _Value(shape=self.data.field(name)))}
            self.assigned[name] = _Value(shape=items and items.item())
        # A loop's second turn sees what its first assigned.
        for child in child_nodes(node, self.template) * (2 if is_loop and not in_loop else 1):
            self.read(child, in_loop=in_loop or is_loop)
        self.assigned |= outer
        # The block may not have run.
        self.assigned |= {
            k: v.or_else(self.assigned[k]) for k, v in before.items() if v is not self.assigned[k]
        }
        if isinstance(node, CaptureNode):
            self.assigned[node.name] = _Value()

    def _use(self, value: _Value) -> None:
        self.faults += [(line, _REMAINDER) for line in value.divisions]

    def _use_as_text(self, shape: DataPath | None, line: int) -> None:
        if shape and shape.is_collection:
            self.faults.append((line, BARE))

    def _at(self, path: Path) -> _Value:
        name, *steps = path.path
        value = self.assigned.get(str(name), _Value(shape=self.data.field(str(name))))
        for step in steps:
            if not value.shape or isinstance(step, Path):
                return _Value()
            is_item = isinstance(step, int) or step in _ENDS
            value = _Value(shape=value.shape.item() if is_item else value.shape.field(str(step)))
        return value

    def _value(self, expression: Expression) -> _Value:
        if isinstance(expression, Literal):
            return _Value(
                is_fractional=isinstance(expression.value, float), literals=frozenset([expression.value])
            )
        if isinstance(expression, Path):
            return self._at(expression)
        if not isinstance(expression, FilteredExpression):
            return _Value()
        value = self._value(expression.left)
        for each in expression.filters or ():
            value = replace(self._filtered(value, each), shape=self._shape_after(value.shape, each))
        return value

    def _shape_after(self, shape: DataPath | None, applied: Filter) -> DataPath | None:
        if applied.name in TEXT_FILTERS:
            texts = [shape.item() if shape and applied.name == "join" else shape]
            for text in texts + [self._value(argument.value).shape for argument in applied.args]:
                self._use_as_text(text, line_at(applied.token))
        if shape and applied.name in _ENDS:
            return shape.item()
        return shape if applied.name in _KEEPS_SHAPE else None

    def _filtered(self, value: _Value, applied: Filter) -> _Value:
        name, line = applied.name, line_at(applied.token)
        arguments = [self._value(argument.value) for argument in applied.args]
        self.faults += [(line, fault) for fault in self._argument_faults(name, arguments) if fault]
        if name == "money" or name in arithmetic.ROUNDING:
            return _Value()
        operands = [value, *arguments]
        result = _Value(frozenset().union(*(each.divisions for each in operands)))
        if name not in _PASSES_NUMBERS_ON:
            self._use(result)
            return _Value()
        if name in ("plus", "minus", "times", "divided_by") and any(each.is_fractional for each in operands):
            return replace(result, is_fractional=True)
        return _Value(result.divisions | {line}) if name == "divided_by" else result

    def _argument_faults(self, name: str, arguments: list[_Value]) -> Iterator[str]:
        given = sorted(map(str, arguments[0].literals)) if arguments else []
        if name in ("date", "time"):
            yield from map(date_patterns.fault, given)
            if arguments and not given:
                yield "Write the pattern out in the wording, so that it can be checked and approved."
        elif name == "money" and not (arguments and all(is_currency(code.upper()) for code in given)):
            yield 'Money needs a known currency code, as in money: "EUR".'
        elif name in ("divided_by", "modulo") and arguments and arguments[0].literals == {0}:
            yield "This divides by zero."
        elif self.is_html and name in ("default", "append", "prepend", "join", "replace") and arguments:
            for text in filter(LOOKS_LIKE_HTML.search, map(str, arguments[-1].literals)):
                yield f"What a filter gives is text, so {text} would be shown as code."


def _unreachable(template: BoundTemplate, source: str) -> Iterator[tuple[int, str]]:
    """Liquid skips what stands before a first `when` or after a second `else`, and a condition on `else`."""
    kept = {
        node.token.start_index
        for node in all_nodes(template.nodes, template)
        if not isinstance(node, BlockNode)
    }
    tokens = list(ENVIRONMENT.tokenizer()(source))
    for token in tokens:
        if (
            token.kind in (TOKEN_CONTENT, TOKEN_OUTPUT)
            and token.value.strip()
            and token.start_index not in kept
        ):
            empty_lines = token.value[: -len(token.value.lstrip())].count("\n")
            yield (
                line_at(token) + empty_lines,
                "This is in no branch of its if or case, and would never be sent.",
            )
    for token, following in pairwise(tokens):
        if (token.kind, token.value, following.kind) == (TOKEN_TAG, "else", TOKEN_EXPRESSION):
            yield line_at(token), "A condition after else is ignored. Write elsif."


def faults(template: BoundTemplate, source: str, data: DataPath, *, is_html: bool) -> list[tuple[int, str]]:
    """The line and the message of each fault."""
    analyzer = _Analyzer(template, data, is_html)
    for node in template.nodes:
        analyzer.read(node)
    return sorted({*analyzer.faults, *_unreachable(template, source)})


def compared_values(template: BoundTemplate) -> Iterator[tuple[str, list[Any]]]:
    """The name of each field that a branch depends on, with the values that lead into it or past it."""
    for node in all_nodes(template.nodes, template):
        if isinstance(node, OutputNode | AssignNode):
            continue
        branches = child_nodes(node, template) if isinstance(node, CaseNode) else []
        terms = [term for each in (node, *branches) for e in each.expressions() for term in all_terms(e)]
        values = [term.value for term in terms if isinstance(term, Literal)]
        values += [value + step for value in values if type(value) in (int, float) for step in (-1, 1)]
        yield from ((str(term.path[-1]), values) for term in terms if isinstance(term, Path))
