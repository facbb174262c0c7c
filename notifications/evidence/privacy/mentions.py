"""Finds a person's address in what belongs to no notice: stray webhooks and mail, jobs' files, people's notes."""

import re
from collections.abc import Collection
from urllib.parse import unquote
from uuid import UUID

import orjson

from notifications.recipients.addresses import recipient_key
from notifications.vault.lockers import open_lockers, read_ciphertexts

_JSON_ESCAPE = re.compile(r"\\[nrt]")
_EMAIL = re.compile(r"(?<![\w.+-])[\w+-][\w.+'-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"(?<!\d)\d(?:[ ().-]{0,2}\d){6,14}")


def mentions(text: bytes, keys: Collection[UUID]) -> bool:
    """Whether the text holds one of these recipients' addresses. A number counts only with its country code."""
    plain = unquote(_JSON_ESCAPE.sub(" ", text.decode(errors="replace")))
    numbers = ("+" + re.sub(r"\D", "", number).lstrip("0") for number in set(_PHONE.findall(plain)))
    return any(recipient_key(address) in keys for address in {*_EMAIL.findall(plain), *numbers})


def in_lockers(ids: list[UUID], keys: Collection[UUID]) -> list[UUID]:
    opened = open_lockers(ids, contents=True).items()
    return [key for key, locker in opened if mentions(orjson.dumps([locker.label, locker.contents]), keys)]


def in_ciphertexts(ids: list[UUID], keys: Collection[UUID]) -> list[UUID]:
    return [key for key, text in read_ciphertexts(ids).items() if mentions(text, keys)]
