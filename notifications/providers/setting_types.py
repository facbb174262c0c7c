"""Value types for the keys of `providers.toml`. Their errors name the remedy and never the value."""

import ipaddress
import re
from collections.abc import Callable
from typing import Annotated

import httpx
from pydantic import AfterValidator, SecretStr

from notifications.core.http import is_loopback

_PRIVATE_ENDING = re.compile(
    r"\.(?:local(?:host|domain)?|internal|intranet|lan|home|arpa|corp|private|invalid)$"
)


def is_public(host: str) -> bool:
    """Whether the internet can know this name or address, as far as its spelling shows."""
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        name = host.lower().removesuffix(".")
        return "." in name and "_" not in name and not _PRIVATE_ENDING.search(name)


def shaped(pattern: str, remedy: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(remedy)
        return value

    return AfterValidator(check)


def readable_by(load: Callable[[str], object], remedy: str) -> AfterValidator:
    """Load a key at start-up, rather than fail on its first use."""

    def check(value: str | SecretStr) -> str | SecretStr:
        try:
            load(value if isinstance(value, str) else reveal(value))
        except Exception:  # Each library has errors of its own, and some quote the key.
            raise ValueError(remedy) from None
        return value

    return AfterValidator(check)


def _check_url(value: str) -> str:
    try:
        url = httpx.URL(value)
        usable = url.scheme in ("http", "https") and url.host and 0 < (url.port or 443) < 65536
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable or url.userinfo or re.search(r"[\s?#]", value):
        raise ValueError("write a URL such as https://api.example.com, with no credentials or query")
    if url.scheme == "http" and not is_loopback(url.host):
        raise ValueError("use https; plain http is allowed on loopback only")
    return value.rstrip("/")


def _check_secret(value: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", value.get_secret_value()):
        raise ValueError(
            "paste it again: it is empty or holds a space, a line break or a non-ASCII character"
        )
    return value


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


Url = Annotated[str, AfterValidator(_check_url)]
Secret = Annotated[SecretStr, AfterValidator(_check_secret)]
Word = Annotated[str, shaped(r"[A-Za-z0-9_-]{1,64}", "use letters, digits, - and _ only")]
Domain = Annotated[str, shaped(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+", "write a domain such as mail.example.com")]
TextSender = Annotated[
    str,
    shaped(
        r"\+[1-9]\d{6,14}|\d{3,8}|(?=.*[A-Za-z])[A-Za-z0-9 &_+-]{1,11}",
        'write a number such as "+12025550100", a short code, or a sender id of up to 11 characters',
    ),
]
Host = Annotated[
    str,
    shaped(
        r"[A-Za-z0-9_.-]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*",
        "write a host name alone, and the port under `port`",
    ),
]
