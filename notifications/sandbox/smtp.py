"""An SMTP relay that can fail at each phase. It offers DSN, which aiosmtpd refuses, and no TLS."""

import asyncio
import re
from contextlib import suppress
from email import message_from_bytes
from email.message import MIMEPart
from email.policy import default
from typing import cast

from notifications.sandbox.faults import Fault, Plan
from notifications.sandbox.protocol import DIAGNOSTICS, LONGEST_STALL_SECONDS, mailbox_as_read, new_uuid
from notifications.sandbox.store import File, Received, Store

MAX_MAIL_BYTES = 25_000_000
# A relay says at once what an HTTP provider would report later.
RCPT_REPLIES = {
    name: DIAGNOSTICS[name] for name in ("hard-bounce", "soft-bounce", "mailbox-full", "blocked", "deferred")
} | {
    "invalid-recipient": DIAGNOSTICS["hard-bounce"],
    "opted-out": "550 5.7.1 The address is on the suppression list",
    "unknown-code": "550 No",
    "throttled": "421 4.7.0 Too many messages",
    "bad-credentials": "530 5.7.0 Authentication required",
    "quota-used-up": "550 5.4.5 Daily user sending limit exceeded",
}
REPLIES = {
    "EHLO": f"250-sandbox\r\n250-SIZE {MAX_MAIL_BYTES}\r\n250-DSN\r\n250 AUTH PLAIN",
    "HELO": "250 sandbox",
    "AUTH": "235 2.7.0 Accepted",
    **dict.fromkeys(("MAIL", "RSET", "NOOP"), "250 2.0.0 OK"),
}


class Relay:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.port = 0
        self._server: asyncio.Server | None = None
        self._talks: set[asyncio.Task[None]] = set()

    async def start(self, host: str, port: int) -> None:
        self._server = await asyncio.start_server(self._connected, host, port, limit=MAX_MAIL_BYTES)
        self.port = self._server.sockets[0].getsockname()[1]

    async def stop(self) -> None:
        if self._server:
            self._server.close()
        for talk in self._talks:
            talk.cancel()
        await asyncio.gather(*self._talks, return_exceptions=True)

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.store.requests["connect"] += 1
        talk = asyncio.create_task(_Talk(self.store, reader, writer).run())
        self._talks.add(talk)
        talk.add_done_callback(self._talks.discard)


class _Talk:
    def __init__(self, store: Store, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.store, self.reader, self.writer = store, reader, writer
        self.client_name, self.mail_line, self.to, self.plan = "", "", "", Plan()

    async def run(self) -> None:
        try:
            with suppress(OSError, EOFError, ValueError, LookupError, asyncio.LimitOverrunError):
                reply: str | None = "220 sandbox ESMTP"
                while reply:
                    self._say(reply)
                    reply = await self._answer((await self.reader.readuntil()).decode().strip())
        finally:
            self.writer.close()

    def _say(self, reply: str) -> None:
        self.writer.write(f"{reply}\r\n".encode())

    async def _answer(self, line: str) -> str | None:
        """The reply to a command. None drops the connection."""
        match verb := line[:4].upper():
            case "EHLO" | "HELO":
                self.client_name = line[5:]
            case "MAIL" | "RSET":
                self.mail_line, self.to = line if verb == "MAIL" else "", ""
            case "RCPT":
                return self._recipient(_path(line)) if self.mail_line else "503 5.5.1 MAIL first"
            case "DATA":
                return await self._data() if self.to else "503 5.5.1 RCPT first"
            case "QUIT":
                self._say("221 2.0.0 Bye")
                return None
        return REPLIES.get(verb, "502 5.5.2 Not implemented")

    def _recipient(self, to: str) -> str:
        # Like Postfix, it keeps this objection until it hears a recipient.
        if not re.fullmatch(r"\[.+\]|.+\..+", self.client_name):
            return f"504 5.5.2 <{self.client_name}>: Helo command rejected: need fully-qualified hostname"
        if to.endswith("@noticeledger.invalid"):
            return f"550 5.1.2 <{to}>: Recipient address rejected: Domain not found"
        self.store.requests["send"] += 1
        self.plan = self.store.faults.plan("send", to)
        for fault in (self.plan.exchange, self.plan.outcome):
            if fault and fault.name in RCPT_REPLIES:
                return RCPT_REPLIES[fault.name]
        self.to = to
        return "250 2.1.5 OK"

    async def _data(self) -> str | None:
        fault = self.plan.exchange or Fault("")
        if fault.name == "dropped-first":
            return None
        self._say("354 Go ahead")
        content = re.sub(rb"(?m)^\.", b"", (await self.reader.readuntil(b"\r\n.\r\n"))[:-3])
        if fault.name == "error-500":
            return "451 4.3.0 Local error"
        self.store.take(message := self._parse(content), self.plan)
        self.mail_line = self.to = ""
        never = fault.name == "stalled" and fault.seconds is None
        waits = (
            LONGEST_STALL_SECONDS if never else fault.delay if fault.name in ("stalled", "late-reply") else 0
        )
        await asyncio.sleep(self.store.latency + waits)
        if never or fault.name == "took-and-dropped":
            return None
        return "unreadable" if fault.name == "took-and-500" else f"250 2.0.0 Queued as {message.number}"

    def _parse(self, content: bytes) -> Received:
        mail = message_from_bytes(content, policy=default)
        parts = (mail.get_body((subtype,)) for subtype in ("plain", "html"))
        text, html = (part.get_content().replace("\r\n", "\n") if part else "" for part in parts)
        headers = {name: str(value) for name, value in mail.items()} | {"Return-Path": _path(self.mail_line)}
        headers["Received"] = f"from {self.client_name} by sandbox"
        message_id = headers.get("Message-ID", "").strip("<>") or new_uuid()
        reference = "".join(re.findall(r" ENVID=(\S+)", self.mail_line))
        # Python's own reading puts a space between a name's encoded words.
        sender, subject = mailbox_as_read(dict(mail.raw_items()).get("From", "")), headers.get("Subject", "")
        message = Received("smtp", message_id, self.to, text, sender, subject, html, reference, headers)
        message.attachments = [_file(part) for part in mail.iter_attachments()]
        message.images = [
            _file(part, part["Content-ID"].strip("<>"))
            for related in mail.walk()
            if related.get_content_type() == "multipart/related"
            for part in related.walk()
            if "Content-ID" in part
        ]
        return message


def _file(part: MIMEPart, content_id: str = "") -> File:
    content = cast(bytes, part.get_payload(decode=True))
    return File(part.get_filename(""), part.get_content_type(), content, content_id)


def _path(line: str) -> str:
    return line.partition("<")[2].partition(">")[0]
