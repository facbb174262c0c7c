"""Two changes to how Liquid evaluates a parsed template: ranges are bounded, and a missing field is `blank`."""

from collections.abc import Iterator

from liquid import BoundTemplate, Node, RenderContext
from liquid.builtin.expressions.logical import EqExpression, NeExpression
from liquid.builtin.expressions.primitive import Blank, RangeLiteral
from liquid.expression import Expression
from liquid.undefined import is_undefined

from notifications.content.engine.limits import MAX_LOOP_ITERATIONS, runaway


def child_nodes(node: Node, template: BoundTemplate) -> list[Node]:
    return list(node.children(RenderContext(template), include_partials=False))


def all_nodes(nodes: list[Node], template: BoundTemplate) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from all_nodes(child_nodes(node, template), template)


def all_terms(expression: Expression) -> Iterator[Expression]:
    yield expression
    for child in expression.children():
        yield from all_terms(child)


class _Wrapper(Expression):
    """Stands in for an expression, which static analysis still finds among its children."""

    def __init__(self, inner: Expression) -> None:
        super().__init__(inner.token)
        self.inner = inner

    def __str__(self) -> str:
        return str(self.inner)

    def children(self) -> list[Expression]:
        return [self.inner]


class _EmptyIfMissing(_Wrapper):
    """What is compared with `blank`. Authors expect a missing or null field to equal it."""

    def evaluate(self, context: RenderContext) -> object:
        value = self.inner.evaluate(context)
        return "" if value is None or is_undefined(value) else value


class _BoundedEnd(_Wrapper):
    """The end of a range. Liquid's own loop limit comes too late, since filters turn a range into a list."""

    def __init__(self, numbers: RangeLiteral) -> None:
        super().__init__(numbers.stop)
        self._unbounded = RangeLiteral(numbers.token, numbers.start, numbers.stop)

    def evaluate(self, context: RenderContext) -> object:
        numbers = self._unbounded.evaluate(context)
        if numbers.stop - numbers.start > MAX_LOOP_ITERATIONS:
            raise runaway(f"a range has over {MAX_LOOP_ITERATIONS:,} numbers")
        return self.inner.evaluate(context)


def adjust(template: BoundTemplate) -> None:
    nodes = all_nodes(template.nodes, template)
    # By identity, since Liquid can list one expression under two nodes.
    terms = {id(term): term for node in nodes for each in node.expressions() for term in all_terms(each)}
    for term in terms.values():
        if isinstance(term, RangeLiteral):
            term.stop = _BoundedEnd(term)
        elif isinstance(term, EqExpression | NeExpression):
            if isinstance(term.left, Blank):
                term.right = _EmptyIfMissing(term.right)
            elif isinstance(term.right, Blank):
                term.left = _EmptyIfMissing(term.left)
