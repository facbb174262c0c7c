"""Reads returned mail from an IMAP folder. The folder is opened read-only: nothing is marked or deleted."""

import asyncio
import hashlib
import imaplib
from dataclasses import dataclass, field
from typing import Any

from notifications.core.enums import Answer
from notifications.core.http import tls_context
from notifications.providers.base import Diagnosis, Event, Level, Page, Report

IMAP_PORTS = {"tls": 993, "starttls": 143, "none": 143}
PAGE_SIZE = 20
# A report comes before the mail that it returns, so the start of a larger mail is enough.
FETCHED_BYTES = 10_000_000


@dataclass(frozen=True)
class Mailbox:
    host: str
    port: int
    tls: str
    username: str
    password: str = field(repr=False)
    folder: str
    timeout: float

    async def read(self, cursor: str, limit: int = PAGE_SIZE) -> Page:
        """The mails after the cursor, which is the folder's UIDVALIDITY and the last UID that was read."""
        return await asyncio.to_thread(self._read, cursor, limit)

    async def check(self) -> Diagnosis:
        answer = (await self.read("", limit=0)).answer
        if answer == Answer.GIVEN:
            return Diagnosis(Level.OK, "The bounce mailbox can be read.")
        keys = {
            Answer.ACCOUNT_REFUSED: "`imap_username` and `imap_password`",
            Answer.ERROR: "`imap_folder`",
        }.get(answer, "`imap_host`, `imap_port`, `imap_tls` and the server's certificate")
        return Diagnosis(Level.FAULT, f"The bounce mailbox cannot be read. Check {keys}.")

    def _read(self, cursor: str, limit: int) -> Page:
        fault = Answer.UNREACHABLE
        try:
            with self._connect() as imap:
                if self.tls == "starttls":
                    imap.starttls(tls_context())
                fault = Answer.ACCOUNT_REFUSED
                self._sign_in(imap)
                fault = Answer.ERROR
                return self._page(imap, cursor, limit)
        except (imaplib.IMAP4.abort, OSError):
            return Page([], cursor, answer=fault if fault == Answer.UNREACHABLE else Answer.DROPPED)
        except (imaplib.IMAP4.error, ValueError):
            return Page([], cursor, answer=fault)

    def _connect(self) -> imaplib.IMAP4:
        if self.tls == "tls":
            return imaplib.IMAP4_SSL(self.host, self.port, ssl_context=tls_context(), timeout=self.timeout)
        return imaplib.IMAP4(self.host, self.port, self.timeout)

    def _sign_in(self, imap: imaplib.IMAP4) -> None:
        if (self.username + self.password).isascii():
            imap.login(self.username, self.password)
        else:
            imap.authenticate("PLAIN", lambda _: f"\0{self.username}\0{self.password}".encode())

    def _page(self, imap: imaplib.IMAP4, cursor: str, limit: int) -> Page:
        if imap.select(f'"{self.folder}"', readonly=True)[0] != "OK":
            raise ValueError("no such folder")
        validity = int(imap.response("UIDVALIDITY")[1][0] or 0)
        known, _, uid = cursor.partition(":")
        # A folder that was rebuilt has new UIDs. It is read again, and its mails are known as repeats.
        last = int(uid) if known == str(validity) else 0
        listed = _command(imap, "SEARCH", f"UID {last + 1}:*")[0] or b""
        # "N:*" matches the newest mail even when its UID is below N.
        waiting = sorted(number for number in map(int, listed.split()) if number > last)
        events = []
        for number in waiting[:limit]:
            parts = _command(imap, "FETCH", str(number), f"(BODY.PEEK[]<0.{FETCHED_BYTES}>)")
            for raw in (part[1] for part in parts if isinstance(part, tuple)):
                events.append(Event(hashlib.sha256(raw).hexdigest(), Report(raw=raw)))
            last = number
        return Page(events, f"{validity}:{last}", more=len(waiting) > limit)


def _command(imap: imaplib.IMAP4, *words: str) -> list[Any]:
    status, data = imap.uid(*words)
    if status != "OK":
        raise ValueError("the server refused")
    return data
