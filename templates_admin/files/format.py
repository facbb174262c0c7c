"""Reads and writes a template as a TOML file. A round trip keeps the document's hash."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from pydantic_core import from_json

from notifications.content.checks.problems import find_problems
from notifications.content.document import DEFAULT_LAYOUT, MAX_DOCUMENT_BYTES, Document
from notifications.content.services.templates import check_key, check_name
from notifications.core.errors import Refused
from templates_admin.files import attachments

MAX_FILE_BYTES = 4 * MAX_DOCUMENT_BYTES
_NEEDS_ESCAPES = re.compile("'''|[\x00-\x08\x0b-\x1f\x7f]")
_HEADER = re.compile(r"\s*\[\[?([^\[\]]+)\]\]?\s*(?:#.*)?")
_KEY = re.compile(r"""\s*([\w."' -]+?)\s*=\s*('''|\"\"\")?(.*)""")


class BadFile(Refused):
    """Its message has one `file:line: problem` on each line."""


@dataclass(frozen=True)
class TemplateFile:
    key: str
    name: str
    document: Document
    # The attachments' bytes, by their SHA-256.
    contents: dict[str, bytes] = field(default_factory=dict, repr=False)


def _string(text: str) -> Any:
    if _NEEDS_ESCAPES.search(text):
        return tomlkit.string(text)
    if "\n" in text:
        return tomlkit.string(f"{text}\n", literal=True, multiline=True)
    return tomlkit.string(text, literal='"' in text and "'" not in text)


def _as_json(value: object) -> Any:
    # TOML has no null, and a JSON Schema should be one that other tools can read.
    return _string(json.dumps(value, indent=2, ensure_ascii=False))


def write(file: TemplateFile) -> str:
    content = file.document.model_dump(mode="json")
    wording = {
        locale: {
            channel: {name: _string(text) for name, text in parts.items() if text}
            for channel, parts in channels.items()
            if parts
        }
        for locale, channels in content["wording"].items()
    }
    layout = {} if content["layout"] == DEFAULT_LAYOUT else {"layout": _string(content["layout"])}
    callers = {name: content[name] for name in ("caller_attachments",) if name in content}
    files = [attachments.as_table(file.key, each) for each in file.document.attachments]
    return tomlkit.dumps(
        {
            "key": file.key,
            "name": file.name,
            "default_locale": content["default_locale"],
            "approvers": content["approvers"],
            **callers,
            **layout,
            "contract": _as_json(content["contract"]),
            "sender": {name: value for name, value in content["sender"].items() if value},
            "wording": wording,
            "samples": {name: _as_json(data) for name, data in content["samples"].items()},
            "policy": {name: value for name, value in content["policy"].items() if value is not None},
            **({"attachments": files} if files else {}),
        }
    )


def _starting_lines(text: str) -> dict[str, int]:
    """The line on which each table and each value's text starts. No TOML library reports these."""
    lines: dict[str, int] = {}
    table, open_quotes = "", ""
    for number, line in enumerate(text.split("\n"), start=1):
        if open_quotes:
            open_quotes = "" if open_quotes in line else open_quotes
        elif header := _HEADER.fullmatch(line):
            table = _plain(header[1]) + "."
            lines.setdefault(table[:-1], number)
        elif key := _KEY.match(line):
            quotes, rest = key[2] or "", key[3]
            open_quotes = quotes if quotes not in rest else ""
            lines[table + _plain(key[1])] = number + bool(quotes and not rest)
    return lines


def _plain(path: str) -> str:
    return re.sub(r"""["'\s]""", "", path).replace("_", "-").lower()


def _place(path: Path, lines: dict[str, int], part: str, line: int | None = None) -> str:
    wanted = _plain(part)
    while wanted and wanted not in lines and not any(known.startswith(f"{wanted}.") for known in lines):
        wanted, line = wanted.rpartition(".")[0], None
    start = lines.get(wanted) or next((n for known, n in lines.items() if known.startswith(f"{wanted}.")), 1)
    return f"{path}:{start + (line or 1) - 1}: {part}"


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadFile(f"{path}: A template file has at most {MAX_FILE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadFile(f"{path}: This is not UTF-8. Save it as UTF-8.") from None


def _from_json(value: object, part: str) -> object:
    try:
        return from_json(value, allow_inf_nan=False) if isinstance(value, str) else value
    except ValueError as error:
        raise Refused(f"This is not valid JSON: {error} of the JSON.", field=part) from None


def parse(content: dict[str, Any], folder: Path = Path()) -> TemplateFile:
    key = content.pop("key", None)
    if not isinstance(key, str):
        raise Refused('The file must start with its key, as in key = "payout-hold".', field="key")
    check_key(key)
    name = check_name(content.pop("name", key))
    if "contract" in content:
        content["contract"] = _from_json(content["contract"], "contract")
    if isinstance(samples := content.get("samples"), dict):
        content["samples"] = {title: _from_json(data, f"samples.{title}") for title, data in samples.items()}
    content["attachments"], contents = attachments.load(content.get("attachments", []), folder)
    return TemplateFile(key, name, Document.parse(content), contents)


def read(path: Path, is_known: Callable[[TemplateFile], bool] | None = None) -> TemplateFile:
    """Read a file, and run the checks that a draft must pass unless `is_known` says that it is a revision."""
    text = _text_of(path)
    try:
        file = parse(tomllib.loads(text), path.parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadFile(f"{path}: This is not valid TOML: {error}.") from None
    except Refused as refusal:
        raise BadFile(f"{_place(path, _starting_lines(text), refusal.field)}: {refusal.message}") from None
    if not (is_known and is_known(file)) and (problems := find_problems(file.document)):
        lines = _starting_lines(text)
        raise BadFile("\n".join(f"{_place(path, lines, p.part, p.line)}: {p.message}" for p in problems))
    return file
