"""JSON logs that cannot carry personal data by way of an exception's message."""

import logging
import sys
import traceback
from contextlib import suppress
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict


def describe_exception(error: BaseException) -> dict[str, Any]:
    """The kind of error and where it arose. Its message may quote an address or content, so it is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    description: dict[str, Any] = {
        "type": type(error).__name__,
        "at": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames[-12:]],
    }
    if sqlstate := getattr(error, "sqlstate", None):
        description["sqlstate"] = sqlstate
    if error.__cause__:
        description["cause"] = describe_exception(error.__cause__)
    return description


def _withhold_exception_message(_logger: object, _method: str, event: EventDict) -> EventDict:
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else sys.exception()
        if error:
            event["error"] = describe_exception(error)
    return event


def _first_line(_logger: object, _method: str, event: EventDict) -> EventDict:
    # Libraries append tracebacks, messages included, to their own log text.
    event["event"] = str(event["event"]).partition("\n")[0]
    return event


def _render(_logger: object, _method: str, event: EventDict) -> str:
    return orjson.dumps(event, default=str).decode()


class _Writer(structlog.WriteLogger):
    """A log on a full disk loses its lines, and must not also stop the code that is coping with that disk."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = exception = msg


def configure(level: str) -> dict[str, Any]:
    """Set structlog up, and return Django's `LOGGING` setting for everything that logs the standard way."""
    shared: list[Any] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="at"),
        _withhold_exception_message,
    ]
    writer = _Writer(sys.stderr)
    structlog.configure(
        processors=[*shared, _render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level]),
        logger_factory=lambda *_: writer,
        cache_logger_on_first_use=True,
    )
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "json": {
                "()": structlog.stdlib.ProcessorFormatter,
                "foreign_pre_chain": [*shared, structlog.stdlib.add_logger_name, _first_line],
                "processors": [structlog.stdlib.ProcessorFormatter.remove_processors_meta, _render],
            }
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        # Below WARNING, HTTP clients log URLs, and a provider's search URL holds a phone number.
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            "django-q": {"handlers": ["stderr"], "level": "WARNING", "propagate": False},
        },
    }
