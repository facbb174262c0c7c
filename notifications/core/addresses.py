"""Reads addresses and numbers however they were typed."""

import re
import unicodedata
from functools import lru_cache, partial
from typing import Literal
from uuid import UUID

import phonenumbers
from email_validator import EmailNotValidError, validate_email

from notifications.core.encryption.hashing import keyed_hash
from notifications.core.enums import Channel
from notifications.core.errors import Refused

# How to read text that could be a recipient id or a phone number.
MeantAs = Literal["id", "address"]

MAX_TYPED_LENGTH = 400
# Copying from a contact card or a web page brings these along.
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_PLAIN_EMAIL = re.compile(r"(?=[^@]{1,64}@)([\w+-]+(?:\.[\w+-]+)*)@([a-zA-Z0-9.-]{1,180})", re.ASCII)
_PHONE_CHARACTERS = re.compile(r"[+\d\s()./\-\u2010-\u2015\u2212]+")
# By calling code: a national number in a form that was abolished and that networks still use, and today's.
_OLD_FORMS = {
    52: (re.compile(r"(?:1|44|45)(\d{10})"), r"\1"),  # Mexico's prefixes for mobiles
    229: (re.compile(r"([2-9]\d{7})"), r"01\1"),  # Benin's eight digits
}
# A mobile with and without Argentina's 9, and Brazil's. Both forms are accepted, so each has its own key.
_TWO_FORMS = (
    re.compile(r"(\+54)9?(\d{10})"),
    re.compile(r"(\+55[1-9]{2})9?([6-9]\d{7})"),
)
CHANNEL_PREFIX = re.compile(r"^(?:whatsapp|rcs|sms|mms|tel):", re.IGNORECASE)
_LINE_BREAK = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")


def _tidy(typed: str, scheme: str, field: str) -> str:
    if len(typed) > MAX_TYPED_LENGTH:
        raise Refused(f"This is longer than {MAX_TYPED_LENGTH} characters.", field=field)
    text = _INVISIBLE.sub("", typed).strip()
    if _LINE_BREAK.search(text):
        raise Refused("This holds a line break or a control character.", field=field)
    return text[len(scheme) :] if text.lower().startswith(scheme) else text


def normalise_email(typed: str, *, field: str = "email") -> str:
    """The address to send to. The local part keeps its case, since the receiving server may care."""
    text = _tidy(typed, "mailto:", field)
    try:
        # Checking the domain is most of the cost, and domains repeat.
        if plain := _PLAIN_EMAIL.fullmatch(text):
            return f"{plain[1]}@{_ascii_domain(plain[2])}"
        parsed = _validate(text)
    except EmailNotValidError as error:
        raise Refused(f"This is not an email address. {error}", field=field) from None
    return f"{parsed.local_part}@{parsed.ascii_domain}"


_validate = partial(
    validate_email, check_deliverability=False, allow_display_name=True, test_environment=True
)


@lru_cache(maxsize=4096)
def _ascii_domain(domain: str) -> str:
    return _validate(f"a@{domain}").ascii_domain


def normalise_phone(typed: str, default_country: str, *, field: str = "phone") -> str:
    """The number in E.164. Only its length is checked, since new ranges reach handsets before libraries."""
    text = unicodedata.normalize("NFKC", _tidy(typed, "tel:", field))
    if not _PHONE_CHARACTERS.fullmatch(text):
        raise Refused("A phone number has digits, and no letters or extension.", field=field)
    # A program that took the number for a decimal wrote it with an ending that is no digit of it.
    text = re.sub(r"^(\+?\d+)\.0$", r"\1", text)
    # Most of the world writes 00 for the plus sign, whatever the default country dials.
    spellings = dict.fromkeys((text, re.sub(r"^\(?00", "+", text)))
    readings = [number for spelling in spellings if (number := _of_whole_length(spelling, default_country))]
    if not readings:
        raise Refused(
            "This is not a whole phone number. Write it with its country code, as in +12025550100.",
            field=field,
        )
    # Some countries have numbers of any length, so their own reading of 00 must give a number in use.
    is_local = len(readings) > 1 and phonenumbers.is_valid_number(readings[0])
    return phonenumbers.format_number(readings[0 if is_local else -1], phonenumbers.PhoneNumberFormat.E164)


def _of_whole_length(text: str, default_country: str) -> phonenumbers.PhoneNumber | None:
    try:
        number = phonenumbers.parse(text, default_country or None)
    except phonenumbers.NumberParseException:
        return None
    old_form = _OLD_FORMS.get(number.country_code or 0)
    if old_form and (found := old_form[0].fullmatch(str(number.national_number))):
        number = phonenumbers.parse(f"+{number.country_code}{found.expand(old_form[1])}")
    is_whole = (
        phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    )
    return number if is_whole else None


def normalise_any(typed: str, default_country: str, *, field: str) -> tuple[Channel, str]:
    if "@" in typed:
        return Channel.EMAIL, normalise_email(typed, field=field)
    return Channel.SMS, normalise_phone(typed, default_country, field=field)


def normalise_sender(spelled: str, default_country: str) -> str:
    """The number of a text's sender, as a provider spells it: perhaps with a prefix, or without its plus sign."""
    text = CHANNEL_PREFIX.sub("", spelled.strip()).strip()
    if not text.isdigit() or text.startswith("0"):
        return normalise_phone(text, default_country)
    readings = (_of_whole_length(f"+{text}", ""), _of_whole_length(text, default_country))
    whole = [number for number in readings if number]
    likely = [number for number in whole if phonenumbers.is_valid_number(number)] or whole
    found = {phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) for number in likely}
    if len(found) != 1:
        raise Refused("Without its plus sign, this is not clearly one phone number.", field="phone")
    return found.pop()


def forms_of(address: str) -> list[str]:
    """Every normalised address that reaches the same recipient, this one included."""
    for pattern in _TWO_FORMS:
        if found := pattern.fullmatch(address):
            return [f"{found[1]}9{found[2]}", found[1] + found[2]]
    return [address]


def recipient_key(address: str) -> UUID:
    """The keyed hash that replaces a normalised address in indexes, URLs and logs."""
    return keyed_hash("recipient", address.lower().encode())


def keys_of_forms(address: str) -> list[UUID]:
    """The key of a normalised address, and then that of the same number's other form, if it has one."""
    return list(map(recipient_key, dict.fromkeys((address, *forms_of(address)))))


def mask(address: str) -> str:
    local, at, domain = address.rpartition("@")
    if at:
        return f"{local[0] if len(local) > 1 else ''}•••@{domain}"
    return f"{address[:2]}•••{address[-3:]}"
