"""A template's register entry, as its file and its form give it."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from notifications.content.policy import DocumentPart
from notifications.core.errors import Refused
from notifications.core.validation import refusals

MAX_TAGS = 20
_TAG = re.compile(r"[^\W_][\w .&/-]{0,39}")


def normalise_tag(typed: str) -> str:
    """One spelling for each tag, so that a rule for `payments` also covers `Payments`."""
    tag = " ".join(unicodedata.normalize("NFKC", typed).lower().split())
    if not _TAG.fullmatch(tag):
        raise ValueError("A tag has 1 to 40 letters, digits, spaces and hyphens, as in payments")
    return tag


def _sorted(tags: list[str]) -> list[str]:
    return sorted(set(tags))


Tag = Annotated[str, AfterValidator(normalise_tag)]


class Entry(DocumentPart):
    tags: Annotated[list[Tag], Field(max_length=MAX_TAGS), AfterValidator(_sorted)] = []

    @classmethod
    def parse(cls, content: object) -> "Entry":
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            refusal = refusals(error)[0]
            raise Refused(refusal.message, field=f"register.{refusal.field}".rstrip(".")) from None
