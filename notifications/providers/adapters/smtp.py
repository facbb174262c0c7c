"""Plain SMTP (email)."""

import asyncio
from collections.abc import Sequence
from urllib.parse import urlsplit

import dkim
from aiosmtplib import SMTPException, SMTPResponse, SMTPResponseException

from notifications.core.enums import Answer, Channel, EvidenceLevel, Reason
from notifications.core.http import CONNECT_SHARE_OF_TIMEOUT
from notifications.providers import mail, outcomes
from notifications.providers.adapters import smtp_errors, smtp_mime
from notifications.providers.adapters.smtp_session import Session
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
from notifications.providers.classifier import status_code
from notifications.providers.setting_types import reveal

IDLE_SECONDS = 10
# The check-up names this recipient and goes no further. No such domain can exist.
TRIAL_RECIPIENT = "check@noticeledger.invalid"
SIGNED_HEADERS = (
    b"from to subject date message-id reply-to mime-version content-type "
    b"list-unsubscribe list-unsubscribe-post"
).split()
# A ValueError is how aiosmtplib refuses an address, and ssl a certificate.
_FAULTS = (SMTPException, OSError, ValueError)


class Smtp(Provider[SmtpSettings]):
    kind = "smtp"
    channel = Channel.EMAIL
    settings_class = SmtpSettings

    def __init__(self, name: str, settings: SmtpSettings) -> None:
        super().__init__(name, settings)
        self._idle: list[Session] = []

    @property
    def abilities(self) -> Abilities:
        feeds = (Feed.MAILBOX,) if self.settings.imap_host else ()
        proof = EvidenceLevel.BOUNCES if feeds or self.settings.bounces_monitored else EvidenceLevel.NONE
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
                content = await asyncio.to_thread(smtp_mime.compose, message, message_id)
            else:
                content = smtp_mime.compose(message, message_id)
        except ValueError:
            return mail.unwritable()
        if self.settings.dkim_key:
            content = await asyncio.to_thread(self._sign, content)
        sender = self._return_path(message.reference) or sender
        try:
            session, reusable = self._borrow(), False
        except OSError as error:  # The file that `SSL_CERT_FILE` names cannot be read.
            return _failure("connect", error)
        try:
            async with asyncio.timeout(
                self.settings.timeout * CONNECT_SHARE_OF_TIMEOUT + message.upload_seconds
            ):
                await session.open()
                if session.takes_less_than(len(content)):
                    reusable = True
                    return mail.too_large()
                await session.address(sender, recipient, message.reference)
                await session.offer(content)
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

    def _return_path(self, reference: str) -> str:
        return self.settings.return_path.replace("@", f"+{reference}@")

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

    def _new_session(self) -> Session:
        return Session(self.settings, urlsplit(self.public_url).hostname or "")

    def _borrow(self) -> Session:
        if not self._idle:
            return self._new_session()
        session = self._idle.pop()
        if session.idle_timer:
            session.idle_timer.cancel()
        return session if session.smtp.is_connected else self._new_session()

    def _give_back(self, session: Session, reusable: bool) -> None:
        if reusable:
            session.idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, session.smtp.close)
            self._idle.append(session)
        else:
            session.smtp.close()

    async def check(self) -> list[Diagnosis]:
        try:
            session = self._new_session()
        except OSError:
            return [
                Diagnosis(Level.FAULT, "`SSL_CERT_FILE` cannot be read. Give the full path of a PEM file.")
            ]
        findings = [Diagnosis(Level.OK, "The relay accepts the connection and any credentials given.")]
        try:
            async with asyncio.timeout(self.settings.timeout):
                await session.open()
                if not session.smtp.supports_extension("dsn") and not self.settings.return_path:
                    gap = "Only a quoted Message-ID ties a bounce to its attempt. Set `return_path`."
                    findings.append(Diagnosis(Level.GAP, gap))
                # Many relays keep their objections until they hear a recipient.
                await session.address(self._return_path("check"), TRIAL_RECIPIENT, "check")
        except _FAULTS as error:
            if why := self._objection(session, error):
                place = f"{self.settings.host}, port {self.settings.relay_port},"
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

    def _objection(self, session: Session, error: Exception) -> str:
        """Why no mail would get through. Nothing if only the trial's own addresses may be at fault."""
        report = _failure(session.phase, error)
        words = report.raw.decode(errors="replace")
        if smtp_errors.blames_ehlo_name(session.phase, words):
            return f"It refuses the name {session.smtp.local_hostname} in EHLO. Put a full domain name in `ehlo_name`."
        if report.answer is Answer.ACCOUNT_REFUSED:
            if session.phase == "connect" or words.startswith(str(smtp_errors.LOGIN_REQUIRED)):
                return "It refuses the sign-in. Check `username` and `password`."
            return f"It refuses the account ({words[:3]}). Check its quota, and that this machine may use it."
        if self.settings.return_path and report.reason is Reason.SENDER_FAULT:
            return "It refuses the envelope sender. Put an address that the account may use in `return_path`."
        if smtp_errors.denies_relaying(words) and not self.settings.username:
            return "It does not relay for this machine. Give `username` and `password`, or allow the machine."
        return smtp_errors.explain(error) if session.phase == "connect" else ""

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
        outcome = smtp_errors.refusal(phase, error.code, words.decode())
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
