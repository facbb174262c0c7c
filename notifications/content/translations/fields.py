"""Finds the fields that a text uses, so that a translation can be compared with its source."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from liquid import BoundTemplate, Node
from liquid.builtin.expressions import FilteredExpression, Path
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.assign_tag import AssignNode
from liquid.builtin.tags.capture_tag import CaptureNode
from liquid.builtin.tags.for_tag import ForNode
from liquid.expression import Expression

from notifications.content.engine.expressions import all_terms, child_nodes
from notifications.content.engine.skeleton import ENVIRONMENT

# Steps of a path that name no field.
_OF_A_LIST = ("size", "first", "last")


@dataclass
class Fields:
    """Each as a dotted path without list positions, such as `items.price`."""

    used: set[str] = field(default_factory=set)
    # Those that reach the message, and do not only decide a condition.
    shown: set[str] = field(default_factory=set)

    def __or__(self, other: "Fields") -> "Fields":
        return Fields(self.used | other.used, self.shown | other.shown)

    def missing_from(self, other: "Fields") -> list[str]:
        missing = _not_among(self.used, other.used) | _not_among(self.shown, other.shown)
        return sorted(missing)


def _not_among(names: set[str], others: set[str]) -> set[str]:
    return {name for name in names if not any(f"{other}.".startswith(f"{name}.") for other in others)}


class _Reader:
    def __init__(self, template: BoundTemplate) -> None:
        self.template, self.fields = template, Fields()
        # For each variable of the wording's own, the fields that it was made from.
        self.variables: dict[str, set[str]] = {"forloop": set()}
        # The variables that are another name for one field, so that `item.price` is `items.price`.
        self.aliases: set[str] = set()

    def read(self, node: Node, shown: set[str]) -> None:
        names = {name for expression in node.expressions() for name in self._names(expression)}
        self.fields.used |= names
        if isinstance(node, OutputNode):
            shown |= names
        elif isinstance(node, AssignNode):
            value = node.expression
            is_alias = isinstance(value, FilteredExpression) and isinstance(value.left, Path)
            self._assign(node.name, names, is_alias=is_alias and len(names) == 1)
        elif isinstance(node, ForNode):
            self._assign(
                node.expression.identifier, set(self._names(node.expression.iterable)), is_alias=True
            )
        inner = set() if isinstance(node, CaptureNode) else shown
        for child in child_nodes(node, self.template):
            self.read(child, inner)
        if isinstance(node, CaptureNode):
            self._assign(node.name, inner, is_alias=False)

    def _assign(self, name: str, made_from: set[str], *, is_alias: bool) -> None:
        # An assignment in a branch may not have run, so the earlier value counts too.
        self.variables[name] = made_from if is_alias else made_from | self.variables.get(name, set())
        (self.aliases.add if is_alias else self.aliases.discard)(name)

    def _names(self, expression: Expression) -> Iterator[str]:
        for term in all_terms(expression):
            if isinstance(term, Path) and isinstance(root := term.path[0], str):
                steps = [step for step in term.path[1:] if isinstance(step, str) and step not in _OF_A_LIST]
                if root in self.variables and root not in self.aliases:
                    steps = []
                yield from (".".join([name, *steps]) for name in self.variables.get(root, {root}))


def fields_in(text: str) -> Fields:
    """Raises `LiquidError` for text that is not valid Liquid."""
    reader = _Reader(ENVIRONMENT.from_string(text))
    for node in reader.template.nodes:
        reader.read(node, reader.fields.shown)
    return reader.fields
