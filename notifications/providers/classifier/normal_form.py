"""Normalises a server's text, so that the phrase tables need only one spelling of each phrase."""

import re
import unicodedata

_ACCENT = re.compile("[\u0300-\u036f]")
_CONTINUATION = re.compile(r"(?<= )[45]\d\d[ -](?:[45]\.\d\.\d{1,3} )?")
_LINK = re.compile(r"https?://[!-~]+")
_ADDRESS = re.compile(r"(?a)(?<![\w.+=%-])[\w.+=%-]+@[\w-]+(?:\.[\w-]+)*")
_HOST = re.compile(r"(?a)(?<![\w.-])[\w-]+(?:\.[\w-]+)+")
_BLOCK_LIST = r"spamhaus|spamcop|sorbs|dnsbl|\brbl\b|barracudacentral"
# Dotted names that are themselves the explanation.
_TELLING_NAME = re.compile(rf"^(?:resolver|storedrv|\w+exception)\.|{_BLOCK_LIST}")
_PUNCTUATION = re.compile(r"""[<>\[\]()"“”«»*]|(?<!\w)'|'(?!\w)|\.{2,}""")
# Cisco, Zoho and Exchange Online put these before a remote server's refusal, whatever its cause.
_FILLER = re.compile(
    r"unknown address error|invalid address(?=, error_code)|(?<=returned )unknown recipient or"
)


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def normalise(text: str) -> str:
    """Lower-case words. Addresses and hosts become `@` and `§`, since their names may spell a phrase."""
    text = " ".join(without_accents(text.lower()).replace("’", "'").split())
    text = _ADDRESS.sub(" @ ", _LINK.sub(_mask_link, text))
    text = _HOST.sub(_mask_host, _without_repeated_codes(text))
    return " ".join(_PUNCTUATION.sub(" ", _FILLER.sub("", text)).split())


def _without_repeated_codes(text: str) -> str:
    """Each line of a long reply repeats the codes, often in the middle of a phrase."""
    first = _CONTINUATION.search(f" {text}")
    end = first.end() - 1 if first else 0
    return text[:end] + _CONTINUATION.sub("", text[end:])


def _mask_link(link: re.Match[str]) -> str:
    return " dnsbl " if re.search(_BLOCK_LIST, link[0]) else " "


def _mask_host(name: re.Match[str]) -> str:
    if _TELLING_NAME.search(name[0]):
        return name[0].replace(".", " ")
    # A status code is no host.
    if name[0].count(".") == 2 and name[0][0] in "245" and name[0].replace(".", "").isdigit():
        return name[0]
    return "§"
