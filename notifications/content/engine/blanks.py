"""Makes a missing or null field equal `blank`, as authors expect. python-liquid has no hook for that."""

from liquid import RenderContext
from liquid.builtin.expressions.logical import EqExpression, NeExpression
from liquid.builtin.expressions.primitive import Blank
from liquid.undefined import is_undefined


def count_nothing_as_blank() -> None:
    _answer(EqExpression, True)
    _answer(NeExpression, False)


def _answer(comparison: type[EqExpression | NeExpression], for_nothing: bool) -> None:
    evaluate = comparison.evaluate

    def evaluate_blanks(self: EqExpression, context: RenderContext) -> object:
        for one, other in ((self.left, self.right), (self.right, self.left)):
            if isinstance(one, Blank) and ((value := other.evaluate(context)) is None or is_undefined(value)):
                return for_nothing
        return evaluate(self, context)  # type: ignore[arg-type]

    comparison.evaluate = evaluate_blanks  # type: ignore[method-assign]
