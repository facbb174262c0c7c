"""Parses Liquid, once for all the documents that hold the same text."""

import re
from functools import lru_cache

from liquid import BoundTemplate
from liquid.exceptions import LiquidError

from notifications.content.engine.limits import check_closed
from notifications.content.engine.skeleton import ENVIRONMENT, line_at, line_of

_STATEMENT = re.compile(r"{[{%][^{}]*[}%]}")


@lru_cache(maxsize=256)
def parse(source: str) -> BoundTemplate:
    check_closed(source)
    return ENVIRONMENT.from_string(source)


def _fault(source: str) -> tuple[int, str] | None:
    try:
        parse(source)
    except LiquidError as error:
        line = line_at(error.token) if error.token and error.token.start_index >= 0 else 0
        return line, f"This is not valid Liquid: {error.message}."
    except RecursionError:
        return 1, "This is nested too deeply."
    return None


def fault(source: str) -> tuple[int, str] | None:
    """The line and the message of what keeps this text from being parsed."""
    if not (found := _fault(source)) or found[0]:
        return found
    # Liquid names no line for an expression that ends too soon, so each is tried alone.
    for statement in _STATEMENT.finditer(source):
        if (alone := _fault(statement[0])) and alone[1] == found[1]:
            return line_of(source, statement.start()), found[1]
    return 1, found[1]
