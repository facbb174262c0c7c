"""Reads and writes a template, a clause or a layout as a TOML file. A round trip keeps its hash."""

import json
import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomlkit
from pydantic_core import from_json

from notifications.content.checks.problems import Problem, find_problems
from notifications.content.document import DEFAULT_LAYOUT, MAX_DOCUMENT_BYTES, Document, SharedWording
from notifications.content.locales import in_same_language
from notifications.content.register.entry import Entry
from notifications.content.services.templates import check_key, check_name
from notifications.content.translations import checks as translations
from notifications.core.errors import Refused
from templates_admin.files import attachments
from templates_admin.files.source import Source

MAX_FILE_BYTES = 4 * MAX_DOCUMENT_BYTES
_NEEDS_ESCAPES = re.compile("'''|[\x00-\x08\x0b-\x1f\x7f]")


class BadFile(Refused):
    """Its message has one `file:line: problem` on each line."""


@dataclass(frozen=True)
class TemplateFile:
    key: str
    name: str
    document: Document
    # The bytes of its attachments and images, by their SHA-256.
    contents: dict[str, bytes] = field(default_factory=dict, repr=False)
    # None leaves the template's entry as it is.
    entry: Entry | None = None
    source: Source = field(default=Source(), repr=False, compare=False)

    @property
    def hash(self) -> str:
        return self.document.hash

    def problems(self) -> list[Problem]:
        return [*find_problems(self.document), *translations.problems(self.document)]


@dataclass(frozen=True)
class SharedFile:
    key: str
    wording: SharedWording
    contents: dict[str, bytes] = field(default_factory=dict, repr=False)
    source: Source = field(default=Source(), repr=False, compare=False)

    @property
    def hash(self) -> str:
        return self.wording.hash


AnyFile = TemplateFile | SharedFile


def _string(text: str) -> Any:
    if _NEEDS_ESCAPES.search(text):
        return tomlkit.string(text)
    if "\n" in text:
        return tomlkit.string(f"{text}\n", literal=True, multiline=True)
    return tomlkit.string(text, literal='"' in text and "'" not in text)


def _as_json(value: object) -> Any:
    # TOML has no null, and a JSON Schema should be one that other tools can read.
    return _string(json.dumps(value, indent=2, ensure_ascii=False))


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value}


def write_shared(file: SharedFile, stem: str) -> str:
    content = file.wording.model_dump(mode="json")
    wording = {
        locale: {name: _string(text) for name, text in texts.items() if text}
        for locale, texts in content["wording"].items()
    }
    return tomlkit.dumps(
        _given(
            kind=content["kind"],
            key=file.key,
            default_locale=content.get("default_locale"),
            wording=wording,
            omitted_fields=content.get("omitted_fields"),
            images=attachments.image_tables(stem, file.wording.images),
        )
    )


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
    optional = ("named_approvers", "caller_attachments", "shared_layout")
    files = [attachments.as_table(file.key, each) for each in file.document.attachments]
    return tomlkit.dumps(
        {
            "key": file.key,
            "name": file.name,
            "default_locale": content["default_locale"],
            "approvers": content["approvers"],
            **{name: content[name] for name in optional if name in content},
            **layout,
            "contract": _as_json(content["contract"]),
            **_given(register=file.entry and file.entry.model_dump(exclude_defaults=True)),
            "sender": {name: value for name, value in content["sender"].items() if value},
            "wording": wording,
            "samples": {name: _as_json(data) for name, data in content["samples"].items()},
            "policy": {name: value for name, value in content["policy"].items() if value is not None},
            **_given(
                omitted_fields=content.get("omitted_fields"),
                attachments=files,
                images=attachments.image_tables(file.key, file.document.images),
            ),
        }
    )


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


def _take_key(content: dict[str, Any]) -> str:
    key = content.pop("key", None)
    if not isinstance(key, str):
        raise Refused('The file must start with its key, as in key = "payout-hold".', field="key")
    check_key(key)
    return key


def parse(content: dict[str, Any], folder: Path = Path()) -> TemplateFile:
    key = _take_key(content)
    name = check_name(content.pop("name", key))
    entry = Entry.parse(content.pop("register")) if "register" in content else None
    if "shared" in content:
        raise Refused("Each clause and layout has a file of its own.", field="shared")
    if isinstance(approvers := content.get("named_approvers"), list):
        content["named_approvers"] = [each.lower() if isinstance(each, str) else each for each in approvers]
    if "contract" in content:
        content["contract"] = _from_json(content["contract"], "contract")
    if isinstance(samples := content.get("samples"), dict):
        content["samples"] = {title: _from_json(data, f"samples.{title}") for title, data in samples.items()}
    content["attachments"], contents = attachments.load(content.get("attachments", []), folder)
    content["images"], images = attachments.load_images(content.get("images", []), folder)
    return TemplateFile(key, name, Document.parse(content), contents | images, entry)


def parse_shared(content: dict[str, Any], folder: Path = Path()) -> SharedFile:
    if content["kind"] not in ("clause", "layout"):
        raise Refused('Write "clause" or "layout". A template has no kind.', field="kind")
    key = _take_key(content)
    content["images"], images = attachments.load_images(content.get("images", []), folder)
    wording = SharedWording.parse(content)
    if "default_locale" not in content and (written := tuple(wording.wording)):
        default = written[0] if len(written) == 1 else in_same_language("en", written) or "en"
        wording = wording.model_copy(update={"default_locale": default})
    return SharedFile(key, wording, images)


def load(path: Path) -> AnyFile:
    """Read a file, without checking its wording."""
    source = Source(path, _text_of(path))
    try:
        content = tomllib.loads(source.text)
        file = parse_shared(content, path.parent) if "kind" in content else parse(content, path.parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadFile(f"{path}: This is not valid TOML: {error}.") from None
    except Refused as refusal:
        raise BadFile(f"{source.place(refusal.field)}: {refusal.message}") from None
    return replace(file, source=source)


def read(path: Path) -> TemplateFile:
    """Read and check a template that uses no clause and no shared layout."""
    file = load(path)
    if isinstance(file, SharedFile):
        raise BadFile(f"{path}: This is a {file.wording.kind}, not a template.")
    if problems := file.problems():
        raise BadFile("\n".join(map(file.source.describe, problems)))
    return file
