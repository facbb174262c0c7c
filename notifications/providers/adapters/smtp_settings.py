"""The keys of an SMTP table: the relay, DKIM, and the mailbox that bounces come to."""

from typing import Annotated, Any, Literal, Self

import dkim.crypto
from pydantic import Field, SecretStr, model_validator

from notifications.core.http import is_loopback
from notifications.providers.adapters.smtp_mailbox import IMAP_PORTS, Mailbox
from notifications.providers.base import ProviderSettings
from notifications.providers.setting_types import Domain, Host, Word, readable_by, reveal, shaped

PORTS = {"starttls": 587, "tls": 465, "none": 25}
# Microsoft 365 throttles a mailbox's fourth connection, and each refusal would use up a retry.
CONNECTIONS = {"smtp.office365.com": 3}


def _dkim_key(pem: str) -> object:
    return dkim.crypto.parse_pem_private_key(pem.encode() + b"\n")


class SmtpSettings(ProviderSettings):
    # Relays allow far fewer connections than web APIs do.
    concurrency: int = Field(default=10, ge=1, le=2000)
    host: Host
    port: int | None = Field(default=None, ge=1, le=65535)
    tls: Literal["starttls", "tls", "none"] = "starttls"
    username: str = ""
    password: SecretStr | None = None
    ehlo_name: Annotated[
        str,
        shaped(
            r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*|\[([0-9.]+|IPv6:[0-9A-Fa-f:.]+)\]",
            "write a name such as notices.example.com, or an address such as [192.0.2.1]",
        ),
    ] = ""
    # The reference takes 33 of a local part's 64 characters.
    return_path: Annotated[
        str,
        shaped(
            r"[A-Za-z0-9._-]{1,31}@[A-Za-z0-9.-]+",
            "write an address with up to 31 characters before the @, and no +",
        ),
    ] = ""
    bounces_monitored: bool = False
    imap_host: Host | None = None
    imap_port: int | None = Field(default=None, ge=1, le=65535)
    imap_tls: Literal["tls", "starttls", "none"] = "tls"
    imap_username: str = ""
    imap_password: SecretStr | None = None
    imap_folder: Annotated[str, shaped(r"[ !#-\[\]-~]+", "write the name in ASCII, with no quotes")] = "INBOX"
    dkim_domain: Domain | None = None
    dkim_selector: Word | None = None
    dkim_key: Annotated[SecretStr, readable_by(_dkim_key, "give an RSA private key in PEM form")] | None = (
        None
    )

    @model_validator(mode="before")
    @classmethod
    def _with_known_limit(cls, keys: dict[str, Any]) -> dict[str, Any]:
        limit = CONNECTIONS.get(str(keys.get("host")).lower())
        return {"concurrency": limit} | keys if limit else keys

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.tls == "none" and not is_loopback(self.host):
            raise ValueError('set `tls` to "starttls" or "tls"; "none" is allowed on loopback only')
        if bool(self.username) != bool(self.password):
            raise ValueError("give both `username` and `password`, or neither")
        if len({bool(self.dkim_domain), bool(self.dkim_selector), bool(self.dkim_key)}) > 1:
            raise ValueError("give all of `dkim_domain`, `dkim_selector` and `dkim_key`, or none")
        if len({bool(self.imap_host), bool(self.imap_username), bool(self.imap_password)}) > 1:
            raise ValueError("give all of `imap_host`, `imap_username` and `imap_password`, or none")
        if self.imap_host and self.imap_tls == "none" and not is_loopback(self.imap_host):
            raise ValueError('set `imap_tls` to "tls" or "starttls"; "none" is allowed on loopback only')
        return self

    @property
    def relay_port(self) -> int:
        return self.port or PORTS[self.tls]

    @property
    def mailbox(self) -> Mailbox | None:
        if not self.imap_host:
            return None
        port = self.imap_port or IMAP_PORTS[self.imap_tls]
        password = reveal(self.imap_password)
        return Mailbox(
            self.imap_host, port, self.imap_tls, self.imap_username, password, self.imap_folder, self.timeout
        )
