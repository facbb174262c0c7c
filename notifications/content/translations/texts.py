"""A template's, clause's or layout's wording in one shape: a text for each locale and part."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from notifications.content.document import Document, SharedWording, digest

Translatable = Document | SharedWording

ATTACHMENTS = "attachments"
PART_NAMES = {
    "email.subject": "Email subject",
    "email.body": "Email body",
    "email.html": "Own HTML part",
    "sms.body": "Text message",
    "body": "Wording",
    "html": "HTML",
    ATTACHMENTS: "Attachments",
}
# One language can have its own HTML while another has only a body.
_STANDS_IN = {"email.html": "email.body", "email.body": "email.html"}


@dataclass(frozen=True)
class Texts:
    source_locale: str
    # Without the parts that are empty.
    by_locale: dict[str, dict[str, str]]

    @classmethod
    def of(cls, content: Translatable) -> "Texts":
        return cls.from_json(content.model_dump(include={"default_locale", "wording", ATTACHMENTS}))

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Texts":
        """From stored JSON, since validating each document of a long history would be slow."""
        by_locale = {locale: dict(_parts(wording)) for locale, wording in content["wording"].items()}
        for file in content.get(ATTACHMENTS, ()):
            if (parts := by_locale.get(file["locale"])) is not None:
                listed = f"{parts.get(ATTACHMENTS, '')}\n{file['name']} ({file['sha256'][:12]})"
                parts[ATTACHMENTS] = listed.lstrip()
        default = content.get("default_locale", "en")
        return cls(default if default in by_locale else min(by_locale, default=default), by_locale)

    @property
    def source(self) -> dict[str, str]:
        return self.by_locale.get(self.source_locale, {})

    @property
    def translated_locales(self) -> list[str]:
        return [locale for locale in self.by_locale if locale != self.source_locale]

    def pairs(self) -> Iterator["Pair"]:
        """Each part that is written both in a translation and in the source."""
        for locale in self.translated_locales:
            parts = self.by_locale[locale]
            for part in {**self.source, **parts}:
                if (text := _text_for(part, parts)) and (source := _text_for(part, self.source)):
                    is_direct = part in parts and part in self.source
                    yield Pair(locale, part, text, self.source_locale, source, is_direct)


@dataclass(frozen=True)
class Pair:
    """One part of a translation, with the source as it then stood."""

    locale: str
    part: str
    text: str
    source_locale: str
    source: str
    # False if one side lacks the part, so that its body stands in for its HTML or the reverse.
    is_direct: bool = True

    @cached_property
    def key(self) -> str:
        """The same whichever side is the source, so that changing the default locale confirms nothing."""
        sides = [
            (self.locale, without_spacing(self.text)),
            (self.source_locale, without_spacing(self.source)),
        ]
        return digest([self.part, sorted(sides)])[:32]


def _text_for(part: str, parts: Mapping[str, str]) -> str:
    return parts.get(part) or parts.get(_STANDS_IN.get(part, ""), "")


def _parts(wording: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in wording.items():
        if isinstance(value, dict):
            yield from _parts(value, f"{name}.")
        elif value and isinstance(value, str):
            yield prefix + name, value


def part_in_sentence(part: str) -> str:
    name = PART_NAMES[part]
    return name if name.isupper() else name[0].lower() + name[1:]


def is_html(part: str) -> bool:
    return part.endswith("html")


def without_spacing(text: str) -> str:
    """Wrapping a line differently changes no word, and updates no translation."""
    return " ".join(text.split())
