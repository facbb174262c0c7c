"""Settings that are numbers or choices, read strictly: a typing error must not switch a protection off."""

import logging
import os

from notifications.core.errors import SetupError


def whole_number(name: str, *, default: int, least: int, most: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isdecimal() and least <= int(text) <= most):
        raise SetupError(f"{name} must be a whole number from {least} to {most}.")
    return int(text)


def either(name: str, *, true: str, false: str) -> bool | None:
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", true, false):
        raise SetupError(f"{name} must be {true} or {false}.")
    return text == true if text else None


def log_level(name: str) -> str:
    text = os.environ.get(name, "").strip().upper() or "INFO"
    if text not in logging.getLevelNamesMapping():
        raise SetupError(f"{name} must be INFO, WARNING or ERROR.")
    return text


def starting_with(prefix: str) -> dict[str, str]:
    given = {name: value.strip() for name, value in os.environ.items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): value for name, value in given.items() if value}
