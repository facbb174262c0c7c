"""Bounds on what wording can make Liquid do, where Liquid's own limits come too late or not at all."""

import time
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from liquid import RenderContext
from liquid.exceptions import FilterValueError, LiquidSyntaxError, ResourceLimitError
from liquid.token import TOKEN_CONTENT, Token

MAX_OUTPUT_CHARACTERS = 500_000
MAX_LOOP_ITERATIONS = 10_000
# Processor time, so that a busy machine refuses nothing that an idle one accepts.
MAX_SECONDS = 1.0
_UNTIMED_STEPS = 10
_MOST_UNCLOSED = 20


def refuse(message: str) -> FilterValueError:
    return FilterValueError(message, token=None)


def runaway(what: str) -> ResourceLimitError:
    return ResourceLimitError(what, token=None)


def too_long() -> ResourceLimitError:
    return runaway(f"the output is over {MAX_OUTPUT_CHARACTERS:,} characters")


def check_closed(source: str) -> None:
    """Liquid reads to the end from each opening that nothing closes, so thousands of them take minutes."""
    for opening, closing in (("{{", "}}"), ("{%", "%}")):
        tail = source.rfind(closing) + 1
        if source.count(opening, tail) > _MOST_UNCLOSED:
            token = Token(TOKEN_CONTENT, opening, source.index(opening, tail), source)
            raise LiquidSyntaxError(f"{opening} is never closed", token=token)


class BoundedContext(RenderContext):
    _deadline = 0.0
    _steps = 0

    def _check_time(self) -> None:
        # Reading this clock is a system call, and most wording ends before it is needed.
        self._steps += 1
        if self._steps <= _UNTIMED_STEPS:
            return
        now = time.thread_time()
        self._deadline = self._deadline or now + MAX_SECONDS
        if now > self._deadline:
            raise runaway("it takes too long")

    def _timed(self, items: Iterator[Any]) -> Iterator[Any]:
        for item in items:
            self._check_time()
            yield item

    def loop(self, namespace: Any, forloop: Any) -> Any:
        forloop.it = self._timed(forloop.it)
        return super().loop(namespace, forloop)

    def filter(self, name: str, token: Any) -> Callable[..., object]:
        self._check_time()
        return super().filter(name, token)


def _growth(name: str, value: Any, arguments: tuple[Any, ...]) -> int:
    """What the two filters that multiply their input would add, known before they allocate it."""
    if name == "replace" and len(arguments) == 2:
        return str(value).count(str(arguments[0])) * len(str(arguments[1]))
    if name == "join" and arguments and isinstance(value, list | range):
        return len(value) * len(str(arguments[0]))
    return 0


def _size(value: object) -> int:
    if isinstance(value, list):
        return len(value) + sum(map(_size, value))
    return len(value) if isinstance(value, str) else 0


def bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def apply(value: Any, *arguments: Any, **options: Any) -> Any:
        if _growth(name, value, arguments) > MAX_OUTPUT_CHARACTERS:
            raise too_long()
        result = function(value, *arguments, **options)
        if _size(result) > MAX_OUTPUT_CHARACTERS:
            raise too_long()
        return result

    return apply
