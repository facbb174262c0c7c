"""A template's document: the wording, sender, contract, samples and policy that a revision freezes under one hash."""

import hashlib
import re
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

import babel
import orjson
from pydantic import AfterValidator, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from notifications.content import locales
from notifications.content.attachments import File
from notifications.content.policy import DocumentPart, Policy
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.validation import refusals

MAX_SOURCE_CHARACTERS = 200_000
MAX_DOCUMENT_BYTES = 2_000_000
LAYOUT_SLOT = "{{ content }}"
DEFAULT_LAYOUT = f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width"></head>
<body style="margin:0;padding:24px;font:16px/1.5 Helvetica,Arial,sans-serif;color:#1a1f26">
<div style="max-width:600px;margin:0 auto">
{LAYOUT_SLOT}
</div></body></html>"""

PartT = TypeVar("PartT", bound=DocumentPart)

_LOCALE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", re.IGNORECASE | re.ASCII)


def normalise_locale(typed: str) -> str:
    match = _LOCALE.fullmatch(typed.strip())
    if not match:
        raise ValueError("Write a locale as a language with an optional region, such as es or es-MX")
    language, script, region = match.groups("")
    return "-".join(filter(None, (language.lower(), script.title(), region.upper())))


def known_locale(typed: str) -> str:
    locale = normalise_locale(typed)
    try:
        babel.Locale.parse(locale, sep="-")
    except babel.UnknownLocaleError:
        raise ValueError(f"{locale} is not a known locale") from None
    return locale


def _plain_newlines(text: str) -> str:
    # Browsers and editors differ in line ends and final newlines; the hash must not depend on that.
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip(" \t\n").lstrip("\n")


def digest(content: object) -> str:
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()


Locale = Annotated[str, AfterValidator(known_locale)]
Source = Annotated[str, Field(max_length=MAX_SOURCE_CHARACTERS), AfterValidator(_plain_newlines)]


class EmailWording(DocumentPart):
    subject: Source = ""
    body: Source = ""
    # Replaces the HTML made from the body, and the plain layout. Without a body, the text part is derived from it.
    html: Source = ""


class SmsWording(DocumentPart):
    body: Source = ""


class Wording(DocumentPart):
    email: EmailWording | None = None
    sms: SmsWording | None = None


class Sender(DocumentPart):
    name: str = Field(default="", max_length=100)
    address: str = Field(default="", max_length=254)
    reply_to: str = Field(default="", max_length=254)


class FixedFile(File):
    # None for every language.
    locale: Locale | None = None


def _is_empty(value: object) -> bool:
    return not value


def _in_order(fields: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    return {locale: tuple(sorted(set(names))) for locale, names in fields.items() if names}


# By locale, the fields that a translation is meant to leave out.
OmittedFields = Annotated[dict[Locale, tuple[str, ...]], AfterValidator(_in_order)]


def _parse(model: type[PartT], content: object, what: str) -> PartT:
    try:
        given = model.model_validate(content)
        size = len(orjson.dumps(given.model_dump(mode="json")))
        # As it will be once stored: dates as text, for one.
        stored = model.model_validate_json(given.model_dump_json())
    except ValidationError as error:
        raise refusals(error)[0] from None
    except (orjson.JSONEncodeError, ValueError) as error:
        raise Refused(f"The template cannot be stored as JSON: {error}.") from None
    if size > MAX_DOCUMENT_BYTES:
        raise Refused(f"{what} holds at most {MAX_DOCUMENT_BYTES:,} bytes.")
    return stored


def _refuse_duplicate_locales(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if len(wording := validate(given)) < len(given):
        raise ValueError("A locale is here twice, in two spellings")
    return wording


class SharedText(DocumentPart):
    """A clause has a body, and a layout has HTML."""

    body: Source = ""
    html: Source = ""


class SharedWording(DocumentPart):
    """The exact text of a clause or a layout."""

    kind: Literal["clause", "layout"]
    wording: dict[Locale, SharedText] = Field(default_factory=dict, max_length=100)
    images: tuple[File, ...] = Field(default=(), max_length=20)
    # The language that the others are translated from.
    default_locale: Locale = Field(default="en", exclude_if=lambda locale: locale == "en")
    omitted_fields: OmittedFields = Field(default_factory=dict, exclude_if=_is_empty)

    _locales_once = field_validator("wording", mode="wrap")(_refuse_duplicate_locales)

    @classmethod
    def parse(cls, content: object) -> "SharedWording":
        return _parse(cls, content, "A clause or a layout")

    @property
    def hash(self) -> str:
        return digest(self.model_dump(mode="json"))


class Document(DocumentPart):
    """A draft may be incomplete: `checks.find_problems` says what keeps it from being submitted."""

    default_locale: Locale = "en"
    wording: dict[Locale, Wording] = Field(default_factory=dict, max_length=100)
    sender: Sender = Sender()
    layout: Source = DEFAULT_LAYOUT
    contract: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    samples: dict[str, dict[str, Any]] = Field(default_factory=dict, max_length=20)
    policy: Policy = Field(default_factory=Policy)
    approvers: Literal[1, 2] = 1
    # Those below are left out while unused, so that a document without them has the hash that it always had.
    named_approvers: tuple[str, ...] = Field(default=(), max_length=50, exclude_if=_is_empty)
    shared_layout: str = Field(default="", max_length=64, exclude_if=_is_empty)
    # Each clause and layout that the wording uses, by its key.
    shared: dict[str, SharedWording] = Field(default_factory=dict, exclude_if=_is_empty)
    images: tuple[File, ...] = Field(default=(), max_length=20, exclude_if=_is_empty)
    omitted_fields: OmittedFields = Field(default_factory=dict, exclude_if=_is_empty)
    attachments: tuple[FixedFile, ...] = Field(default=(), max_length=200, exclude_if=_is_empty)
    caller_attachments: Literal["refused", "optional", "required"] = Field(
        default="refused", exclude_if=lambda rule: rule == "refused"
    )

    _locales_once = field_validator("wording", mode="wrap")(_refuse_duplicate_locales)

    @classmethod
    def parse(cls, content: object) -> "Document":
        return _parse(cls, content, "A template")

    @property
    def canonical(self) -> bytes:
        """Every default is spelled out, so a later change of defaults cannot change what was approved."""
        return orjson.dumps(self.model_dump(mode="json"), option=orjson.OPT_SORT_KEYS)

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.canonical).hexdigest()

    @property
    def fields(self) -> dict[str, Any]:
        """The contract's fields, each with its schema."""
        properties = self.contract.get("properties")
        return properties if isinstance(properties, dict) else {}

    @property
    def required_fields(self) -> list[Any]:
        required = self.contract.get("required")
        return required if isinstance(required, list) else []

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        worded = (
            channel for channel in Channel if any(getattr(each, channel) for each in self.wording.values())
        )
        return self.policy.channels or tuple(worded)

    @property
    def may_have_attachments(self) -> bool:
        return bool(self.attachments) or self.caller_attachments != "refused"

    def attachments_for(self, locale: str) -> tuple[FixedFile, ...]:
        """The files that go with the wording of this locale."""
        return tuple(file for file in self.attachments if file.locale in (None, locale))

    def narrowed(self, locale: str, sample: str) -> "Document":
        """Only this locale and this sample, for checks that keep up with typing."""
        return Document(
            **{
                **{name: getattr(self, name) for name in Document.model_fields},
                "default_locale": locale,
                "wording": {locale: self.wording.get(locale, Wording())},
                "samples": {name: data for name, data in self.samples.items() if name == sample},
                "attachments": self.attachments_for(locale),
                "policy": self.policy.model_copy(update={"channels": self.channels}),
            }
        )

    def locale_for(self, wanted: str) -> str:
        return locales.closest(wanted, tuple(self.wording)) or self.default_locale
