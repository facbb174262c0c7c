"""The single sign-on provider. It is named in the environment, where no admin can swap it for their own."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings

from notifications.accounts.roles import Role
from notifications.core.errors import SetupError

_PREFIX = "NOTICELEDGER_OIDC_"
_REQUIRED = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
_DEFAULTS = {
    "NAME": "single sign-on",
    "SCOPES": "openid profile",
    "GROUPS_CLAIM": "groups",
    "SECOND_FACTOR": "here",
    "CLIENT_AUTH": "basic",
}
_CHOICES = {"SECOND_FACTOR": ("here", "provider"), "CLIENT_AUTH": ("basic", "post")}
_GROUPS = {f"{role.upper()}_GROUPS": role for role in Role.values}
KNOWN = (*_REQUIRED, *_DEFAULTS, *_GROUPS)


@dataclass(frozen=True)
class Provider:
    name: str
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    client_auth: str
    scopes: list[str]
    groups_claim: str
    groups_by_role: dict[str, set[str]]
    checks_second_factor: bool


def read() -> Provider | None:
    if not settings.OIDC:
        return None
    given: dict[str, str] = _DEFAULTS | settings.OIDC
    _check(given)
    return Provider(
        name=given["NAME"],
        issuer=given["ISSUER"].rstrip("/"),
        client_id=given["CLIENT_ID"],
        client_secret=given["CLIENT_SECRET"],
        client_auth=f"client_secret_{given['CLIENT_AUTH']}",
        scopes=sorted({"openid", *given["SCOPES"].replace(",", " ").split()}),
        groups_claim=given["GROUPS_CLAIM"],
        groups_by_role={
            role: {group.strip() for group in given.get(name, "").split(";")} - {""}
            for name, role in _GROUPS.items()
        },
        checks_second_factor=given["SECOND_FACTOR"] == "provider",
    )


def _check(given: dict[str, str]) -> None:
    if unknown := sorted(given.keys() - set(KNOWN)):
        raise SetupError(
            f"{_PREFIX}{unknown[0]} is not a setting. After {_PREFIX} comes one of: {', '.join(KNOWN)}."
        )
    if missing := [_PREFIX + name for name in _REQUIRED if name not in given]:
        raise SetupError(f"Single sign-on also needs {' and '.join(missing)}.")
    issuer = urlsplit(given["ISSUER"])
    on_loopback = issuer.scheme == "http" and issuer.hostname in ("localhost", "127.0.0.1", "::1")
    if not (on_loopback or (issuer.scheme == "https" and issuer.hostname)):
        raise SetupError(f"{_PREFIX}ISSUER must be an https address, as in https://login.example.com.")
    if not given.keys() & _GROUPS.keys():
        raise SetupError(
            f"Single sign-on needs the groups of at least one role, as in {_PREFIX}ADMIN_GROUPS."
        )
    for name, choices in _CHOICES.items():
        if given[name] not in choices:
            raise SetupError(f"{_PREFIX}{name} must be {' or '.join(choices)}.")
