"""Plain SMTP (email). Commands go one at a time, because only a fault after the final dot is unknown."""

import asyncio
import re
from collections.abc import Sequence
from typing import cast

import dkim
from aiosmtplib import SMTP, SMTPException, SMTPResponse, SMTPResponseException

from notifications.foundation.terms import Answer, Channel, Proof, Reason, State
from notifications.providers import mail, mime, outcomes
from notifications.providers.adapters import smtp_faults
from notifications.providers.adapters.smtp_settings import SmtpSettings
from notifications.providers.base import (
    Abilities,
    Diagnosis,
    Feed,
    Level,
    Message,
    Page,
    Provider,
    Report,
)
from notifications.providers.classifier import classify, status_code
from notifications.providers.http import CONNECT_SHARE_OF_TIMEOUT, tls_context
from notifications.providers.outcomes import Outcome
from notifications.providers.settings import reveal

IDLE_SECONDS = 10
_UPLOAD_TICK_SECONDS = 0.01
PORTS = {"starttls": 587, "tls": 465, "none": 25}
LOGIN_REQUIRED = 530
LOGIN_REPLIES = (LOGIN_REQUIRED, 534, 535, 538)
SIGNED_HEADERS = (
    b"from to subject date message-id reply-to mime-version content-type "
    b"list-unsubscribe list-unsubscribe-post"
).split()
# A ValueError is how aiosmtplib refuses an address, and ssl a certificate.
_FAULTS = (SMTPException, OSError, ValueError)


class _Session:
    """One connection, and how far the present mail has got on it."""

    def __init__(self, settings: SmtpSettings) -> None:
        self.phase = "connect"
        self.idle_timer: asyncio.TimerHandle | None = None
        self.smtp = SMTP(
            hostname=settings.host,
            port=settings.port or PORTS[settings.tls],
            username=settings.username or None,
            password=reveal(settings.password) or None,
            use_tls=settings.tls == "tls",
            start_tls=settings.tls == "starttls",
            tls_context=tls_context(),
            timeout=None,
        )

    async def open(self) -> None:
        if not self.smtp.is_connected:
            self.phase = "connect"
            await self.smtp.connect()
            if self.smtp.is_ehlo_or_helo_needed:
                await self.smtp.ehlo()

    def takes_less_than(self, size: int) -> bool:
        """By the SIZE extension, in which no number or 0 means no limit."""
        limit = self.smtp.esmtp_extensions.get("size", "").strip()
        return limit.isdecimal() and 0 < int(limit) < size

    async def offer(self, sender: str, recipient: str, reference: str, content: bytes) -> None:
        """Everything but the final dot. Until that, the relay has taken nothing."""
        reports = self.smtp.supports_extension("dsn")
        self.phase = "mail"
        await self.smtp.mail(sender, options=[f"ENVID={reference}", "RET=HDRS"] if reports else None)
        self.phase = "rcpt"
        await self.smtp.rcpt(recipient, options=["NOTIFY=FAILURE,DELAY"] if reports else None)
        self.phase = "data"
        await self._expect(b"DATA", 354)
        assert self.smtp.protocol
        self.smtp.protocol.write(re.sub(rb"(?m)^\.", b"..", content))
        # The dot waits for a large mail to leave, so that a break on the way is certain and not unknown.
        while self._unsent_bytes():  # noqa: ASYNC110 (aiosmtplib has no public way to drain)
            await asyncio.sleep(_UPLOAD_TICK_SECONDS)
        if not self.smtp.is_connected:
            raise ConnectionResetError

    def _unsent_bytes(self) -> int:
        transport = cast(asyncio.Transport | None, self.smtp.transport)
        return transport.get_write_buffer_size() if transport else 0

    async def finish(self) -> SMTPResponse:
        self.phase = "dot"
        return await self._expect(b".", 250)

    async def _expect(self, command: bytes, code: int) -> SMTPResponse:
        response = await self.smtp.execute_command(command)
        if response.code != code:
            raise SMTPResponseException(response.code, response.message)
        return response


class Smtp(Provider[SmtpSettings]):
    kind = "smtp"
    channel = Channel.EMAIL
    settings_class = SmtpSettings

    def __init__(self, name: str, settings: SmtpSettings) -> None:
        super().__init__(name, settings)
        self._idle: list[_Session] = []

    @property
    def abilities(self) -> Abilities:
        feeds = (Feed.MAILBOX,) if self.settings.imap_host else ()
        proof = Proof.BOUNCES if feeds or self.settings.bounces_monitored else Proof.NONE
        return Abilities(proof, lookup=False, search=False, send_rate=self.settings.send_rate, feeds=feeds)

    async def send(self, messages: Sequence[Message]) -> list[Report]:
        return [await self._send_one(message) for message in messages]

    async def _send_one(self, message: Message) -> Report:
        try:
            sender, recipient = (
                mail.ascii_address(mail.split_mailbox(message.sender)[1]),
                mail.ascii_address(message.to),
            )
            message_id = f"{message.reference}@{sender.rpartition('@')[2]}"
            if message.attachments:
                content = await asyncio.to_thread(mime.compose, message, message_id)
            else:
                content = mime.compose(message, message_id)
        except ValueError:
            return mail.unwritable()
        if self.settings.dkim_key:
            content = await asyncio.to_thread(self._sign, content)
        sender = self.settings.return_path.replace("@", f"+{message.reference}@") or sender
        try:
            session, reusable = self._borrow(), False
        except OSError as error:  # The file that `SSL_CERT_FILE` names cannot be read.
            return _failure("connect", error)
        try:
            async with asyncio.timeout(self.settings.timeout * CONNECT_SHARE_OF_TIMEOUT):
                await session.open()
                if session.takes_less_than(len(content)):
                    reusable = True
                    return mail.too_large()
                await session.offer(sender, recipient, message.reference, content)
            response = await session.finish()
            reusable = True
            report = outcomes.ACCEPTED.report(
                message_id, "dot-250", status_code(response.message), raw=_raw(response)
            )
        except _FAULTS as error:
            report = _failure(session.phase, error)
            # The connection keeps its error, and through that this frame and the whole mail.
            error.__traceback__ = None
        finally:
            self._give_back(session, reusable)
        if self.settings.dkim_key:
            report.dkim = f"{self.settings.dkim_selector}._domainkey.{self.settings.dkim_domain}"
        return report

    def _sign(self, content: bytes) -> bytes:
        own = self.settings
        selector, domain, key = (
            str(each).encode() for each in (own.dkim_selector, own.dkim_domain, reveal(own.dkim_key) + "\n")
        )
        signature: bytes = dkim.sign(
            content,
            selector,
            domain,
            key,
            canonicalize=(b"relaxed", b"relaxed"),
            include_headers=SIGNED_HEADERS,
        )
        return signature + content

    def _borrow(self) -> _Session:
        if not self._idle:
            return _Session(self.settings)
        session = self._idle.pop()
        if session.idle_timer:
            session.idle_timer.cancel()
        return session if session.smtp.is_connected else _Session(self.settings)

    def _give_back(self, session: _Session, reusable: bool) -> None:
        if reusable:
            session.idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, session.smtp.close)
            self._idle.append(session)
        else:
            session.smtp.close()

    async def check(self) -> list[Diagnosis]:
        try:
            session = _Session(self.settings)
        except OSError:
            return [
                Diagnosis(Level.FAULT, "`SSL_CERT_FILE` cannot be read. Give the full path of a PEM file.")
            ]
        findings = [Diagnosis(Level.OK, "The relay accepts the connection and any credentials given.")]
        try:
            await asyncio.wait_for(session.open(), self.settings.timeout)
            if not session.smtp.supports_extension("dsn") and not self.settings.return_path:
                findings.append(
                    Diagnosis(
                        Level.GAP, "Only a quoted Message-ID ties a bounce to its attempt. Set `return_path`."
                    )
                )
        except _FAULTS as error:
            refused = _failure("connect", error).answer is Answer.ACCOUNT_REFUSED
            why = (
                "It refuses the sign-in. Check `username` and `password`."
                if refused
                else smtp_faults.explain(error)
            )
            place = f"{self.settings.host}, port {self.settings.port or PORTS[self.settings.tls]},"
            findings = [Diagnosis(Level.FAULT, f"The relay at {place} cannot be used. {why}")]
        finally:
            session.smtp.close()
        findings.append(
            Diagnosis(Level.GAP, "SMTP cannot prove delivery, nor find a send whose reply was lost.")
        )
        if mailbox := self.settings.mailbox:
            findings.append(await mailbox.check())
        elif not self.settings.bounces_monitored:
            remedy = "Set `imap_host`, or pipe them in and set `bounces_monitored`."
            findings.append(Diagnosis(Level.GAP, f"Bounces are not monitored. {remedy}"))
        return findings

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        assert self.settings.mailbox, "the feed is offered only with a mailbox"
        return await self.settings.mailbox.read(cursor)

    async def close(self) -> None:
        while self._idle:
            self._borrow().smtp.close()


def _raw(response: SMTPResponse | SMTPResponseException) -> bytes:
    return f"{response.code} {response.message}".encode(errors="replace")


def _failure(phase: str, error: Exception) -> Report:
    if isinstance(error, SMTPResponseException) and 400 <= error.code < 600:
        words = _raw(error)
        outcome = _refusal(phase, error.code, classify(words.decode()))
        return outcome.report("", f"{phase}-{error.code}", status_code(error.message), raw=words)
    if phase == "dot":
        outcome = outcomes.UNREADABLE if isinstance(error, SMTPResponseException) else outcomes.DROPPED
    elif phase == "connect":
        outcome = outcomes.UNREACHABLE
    else:
        outcome = outcomes.GAVE_UP._replace(
            answer=Answer.TIMED_OUT if isinstance(error, TimeoutError) else Answer.DROPPED
        )
    return outcome.report(status=phase)


def _refusal(phase: str, code: int, reason: Reason) -> Outcome:
    if code == 421:
        return outcomes.THROTTLED
    if code < 500:
        return outcomes.MAILBOX_FULL if reason is Reason.MAILBOX_FULL else outcomes.GAVE_UP
    if phase == "connect" or code == LOGIN_REQUIRED or (phase == "mail" and code in LOGIN_REPLIES):
        return outcomes.ACCOUNT_REFUSED
    if code in LOGIN_REPLIES:
        # Our login has passed, so this may be one recipient's next hop, which must not pause the others.
        return Outcome(State.TRANSIENT_FAILURE, Reason.SENDER_FAULT)
    if phase == "mail":  # The relay has not yet heard of the recipient.
        return outcomes.SENDER_FAULT
    passing = reason in (Reason.TEMPORARY, Reason.MAILBOX_FULL)
    return Outcome(State.TRANSIENT_FAILURE if passing else State.PERMANENT_FAILURE, reason)
