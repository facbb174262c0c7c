"""Reads `providers.toml`. Every fault names the file, the line and the remedy, and never a value."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from notifications.core.errors import SetupError
from notifications.providers.adapters.mailgun import Mailgun
from notifications.providers.adapters.postmark import Postmark
from notifications.providers.adapters.resend import Resend
from notifications.providers.adapters.sendgrid import SendGrid
from notifications.providers.adapters.ses import Ses
from notifications.providers.adapters.smtp import Smtp
from notifications.providers.adapters.telnyx import Telnyx
from notifications.providers.adapters.twilio import Twilio
from notifications.providers.base import Provider

ADAPTERS: tuple[type[Provider[Any]], ...] = (Postmark, Ses, SendGrid, Mailgun, Resend, Smtp, Twilio, Telnyx)
KINDS = {adapter.kind: adapter for adapter in ADAPTERS}

_TABLE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
_TYPE_REMEDIES = {
    "string_type": "put the value in double quotes",
    "int_type": "write a whole number, without quotes",
    "float_type": "write a number, without quotes",
    "bool_type": "write true or false, without quotes",
}


def load_providers(path: Path, public_url: str = "") -> dict[str, Provider[Any]]:
    """The providers in file order. With `public_url`, those that take a callback URL send one."""
    source = _read(path)
    try:
        tables = tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        problem, _, place = str(error).partition(" (at ")
        line = found[1] if (found := re.match(r"line (\d+)", place)) else len(source.splitlines())
        raise SetupError(
            f"{path}, line {line}: this is not valid TOML ({problem}). "
            'Write each table once, as [name], and each key once, as key = "value".'
        ) from None
    providers = {name: _Table(path, source, name).build(keys) for name, keys in tables.items()}
    for provider in providers.values():
        provider.public_url = public_url
        if provider.predecessor:
            provider.predecessor.public_url = public_url
    return providers


def _read(path: Path) -> str:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SetupError(
            f"{path} cannot be read ({error.strerror}). Make it a file that this user can read."
        ) from None
    try:
        # Windows editors add a byte-order mark, and PowerShell writes UTF-16.
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SetupError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None


def _suggest(word: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from {', '.join(choices)}."


@dataclass
class _Table:
    path: Path
    source: str
    name: str

    def build(self, keys: Any) -> Provider[Any]:
        if not isinstance(keys, dict):
            self.fail("", "this is not a provider's table. Put keys under a heading such as [mail].")
        if not _TABLE_NAME.fullmatch(self.name):
            self.fail("", "the name goes into a URL. Use up to 40 letters, digits, - and _.")
        if "kind" not in keys:
            self.fail("", f"`kind` is missing. {_suggest('', KINDS)}")
        kind = str(keys.pop("kind"))
        if kind not in KINDS:
            self.fail("kind", f"there is no such kind. {_suggest(kind, KINDS)}")
        adapter = KINDS[kind]
        known = {field.alias or name for name, field in adapter.settings_class.model_fields.items()}
        webhook_key = getattr(adapter, "webhook_key", "")
        known |= {f"previous_{webhook_key}"} if webhook_key else set()
        values = dict(self._entry(key, keys, known) for key in keys)
        previous = values.pop(f"previous_{webhook_key}", None)
        provider = self._adapter(adapter, values)
        if previous is not None:
            provider.predecessor = self._adapter(adapter, values | {webhook_key: previous}, "previous_")
        return provider

    def _adapter(
        self, adapter: type[Provider[Any]], values: dict[str, Any], prefix: str = ""
    ) -> Provider[Any]:
        try:
            return adapter(self.name, adapter.settings_class.model_validate(values, strict=True))
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
        return self._explain(fault, prefix)

    def _entry(self, key: str, keys: dict[str, Any], known: set[str]) -> tuple[str, Any]:
        plain = key.removesuffix("_env")
        if plain not in known:
            self.fail(key, f"`{key}` is not a key of this kind. {_suggest(plain, known)}")
        if plain == key:
            return key, keys[key]
        if plain in keys:
            self.fail(key, f"both `{plain}` and `{key}` are given. Remove one.")
        variable = str(keys[key])
        if not (value := os.environ.get(variable.replace("\0", ""), "").strip()):
            # What is not shaped like a variable's name may be the secret itself, under the wrong key.
            shown = variable if _VARIABLE_NAME.fullmatch(variable) else "that it names"
            self.fail(key, f"`{key}`: the variable {shown} is empty or unset. Set it, or use `{plain}`.")
        return plain, value

    def _explain(self, error: ErrorDetails, prefix: str) -> NoReturn:
        key = prefix + str(error["loc"][0]) if error["loc"] else ""
        if error["type"] == "missing":
            self.fail("", f'`{key}` is missing. Add {key} = "...", or name a variable with `{key}_env`.')
        remedy = _TYPE_REMEDIES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
        if "SecretStr" in remedy:
            remedy = _TYPE_REMEDIES["string_type"]
        self.fail(key, f"`{key}` is not usable: {remedy}." if key else f"{remedy}.")

    def fail(self, key: str, message: str) -> NoReturn:
        raise SetupError(f"{self.path}, line {self._line(key)}: in [{self.name}], {message}") from None

    def _line(self, key: str) -> int:
        """tomllib keeps no positions, so look for the table's heading and then for the key."""
        lines = self.source.split("\n")

        def first(pattern: str, start: int) -> int | None:
            return next((n for n in range(start, len(lines)) if re.match(pattern, lines[n])), None)

        name = rf"""["']?{re.escape(self.name)}["']?\s*"""
        heading = first(rf"\s*\[+\s*{name}[].]", 0)
        if heading is None:
            return (first(rf"\s*{name}[=.]", 0) or 0) + 1
        own = first(rf"""\s*["']?{re.escape(key)}(_env)?["']?\s*[=.]""", heading) if key else None
        return (own or heading) + 1
