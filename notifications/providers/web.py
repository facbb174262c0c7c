"""The base of every HTTP adapter: what a status line means for a send, and for a read."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlsplit

import httpx

from notifications.core import wall_clock
from notifications.core.enums import Answer, Channel, EvidenceLevel
from notifications.core.http import is_loopback
from notifications.providers import mail, outcomes, payloads
from notifications.providers.base import (
    Abilities,
    Diagnosis,
    Level,
    Message,
    MessageRecord,
    Page,
    Provider,
    ProviderSettings,
    Report,
)
from notifications.providers.client import ApiClient, HttpReply
from notifications.providers.events import Sweep
from notifications.providers.outcomes import Outcome
from notifications.providers.setting_types import Url, is_public

# The most messages that one search fetches to compare.
MAX_CANDIDATES = 10
# 404 and 405 on a fixed path mean a wrong account, domain or base URL.
_ACCOUNT_STATUSES = (401, 402, 403, 404, 405)
# Keeps a question inside the provider's retention while it travels, and if our clocks differ.
_RETENTION_MARGIN = timedelta(minutes=2)
_BY_FAULT = {Answer.UNREACHABLE: outcomes.UNREACHABLE, Answer.DROPPED: outcomes.DROPPED}


class WebSettings(ProviderSettings):
    base_url: Url | None = None


WebSettingsT = TypeVar("WebSettingsT", bound=WebSettings)


def present(fields: Mapping[str, Any] | None = None, /, **more: Any) -> dict[str, Any]:
    """The fields that have a value. Providers refuse an empty one where they allow its absence."""
    return {name: value for name, value in {**(fields or {}), **more}.items() if value}


def not_accepted(reply: HttpReply, code: str = "", meaning: Outcome | None = None) -> Report:
    """A send that gave no id. `meaning` is what the provider's code says, and counts only under a 4xx."""
    if not 400 <= reply.status < 500 or reply.status == 408:
        outcome = _BY_FAULT.get(reply.fault or Answer.ERROR, outcomes.UNREADABLE)
    elif reply.status == 429:
        outcome = meaning if meaning == outcomes.ACCOUNT_REFUSED else outcomes.THROTTLED
    elif reply.status == 413:
        outcome, code = outcomes.SENDER_FAULT, mail.TOO_LARGE
    elif meaning:
        outcome = meaning
    elif reply.status in _ACCOUNT_STATUSES:
        outcome = outcomes.ACCOUNT_REFUSED
    else:
        outcome = outcomes.UNEXPLAINED
    if outcome in (outcomes.THROTTLED, outcomes.UNEXPLAINED) and outcomes.is_quota_used_up(
        reply.body.decode(errors="replace")
    ):
        outcome = outcomes.ACCOUNT_REFUSED
    return send_report(reply, outcome, code)


def send_report(reply: HttpReply, outcome: Outcome, code: str = "") -> Report:
    report = outcome.report(status=f"http-{reply.status}" if reply.status else "", code=code, raw=reply.body)
    # A refused account is paused and probed. Its wait must not keep the notice from another provider.
    if outcome != outcomes.ACCOUNT_REFUSED:
        report.retry_after = reply.retry_after
    return report


def unanswered(reply: HttpReply) -> Report:
    """A read that failed or could not be understood. It says nothing about the message."""
    by_status = {429: Answer.THROTTLED, 401: Answer.ACCOUNT_REFUSED, 403: Answer.ACCOUNT_REFUSED}
    report = send_report(reply, Outcome(answer=reply.fault or by_status.get(reply.status, Answer.ERROR)))
    if reply.ok:  # It may be a list of other people's messages.
        report.raw = b""
    return report


def not_found(reply: HttpReply) -> Report:
    """A lookup by id that gave no message."""
    return Report(Answer.EMPTY, raw=reply.body) if reply.status == 404 else unanswered(reply)


def listed(reply: HttpReply, key: str) -> list[Any] | None:
    """The rows of a list call, or None if it failed: a reply without its list is not an empty one."""
    found = payloads.dig(reply.data, key)
    return found if reply.ok and isinstance(found, list) else None


def or_empty(reports: list[Report]) -> list[Report]:
    return reports or [Report(Answer.EMPTY)]


def with_record(reports: list[Report], record: MessageRecord) -> list[Report]:
    for report in reports:
        report.record = record
    return reports


def failed_page(reply: HttpReply, cursor: str) -> Page:
    return Page([], cursor, answer=unanswered(reply).answer, retry_after=reply.retry_after)


def faults(checks: Mapping[str, bool]) -> list[Diagnosis]:
    """A fault for each sentence that is true."""
    return [Diagnosis(Level.FAULT, sentence) for sentence, is_so in checks.items() if is_so]


class WebProvider(Provider[WebSettingsT]):
    default_url: ClassVar[str]
    # The keys that hold the credentials, and what webhooks need.
    credential_keys: ClassVar[str]
    webhook_key: ClassVar[str]

    @cached_property
    def http(self) -> ApiClient:
        url = self.settings.base_url or self.default_url
        return ApiClient(url, self.settings.timeout, self._token_headers(), self._auth())

    def _token_headers(self) -> Mapping[str, str]:
        """For a provider that takes its key in a fixed header."""
        return {}

    def _auth(self) -> httpx.Auth | None:
        """For a provider that takes a password or a signature."""
        return None

    @abstractmethod
    async def _send_one(self, message: Message) -> Report: ...

    @abstractmethod
    async def _probe(self) -> HttpReply:
        """A harmless read that needs the rights that polling needs."""

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        """What else in the account would fail every send, change the content or lose evidence.

        A key may lack the right to a further read, so only a clear answer makes a finding.
        """
        return []

    def _abilities(self, **own: Any) -> Abilities:
        """What most HTTP providers can do, then this one's differences, then the table's rates."""
        rates = self.settings.model_dump(include={"send_rate", "lookup_rate"}, exclude_none=True)
        return Abilities(**{"proof": EvidenceLevel.DELIVERY, "lookup": True, "search": True, **own, **rates})

    @property
    def _is_reachable(self) -> bool:
        """Whether the provider can call this instance. A stand-in on loopback can call loopback."""
        ours, theirs = (
            urlsplit(url).hostname or "" for url in (self.public_url, self.settings.base_url or "")
        )
        return is_public(ours) or (is_loopback(ours) and is_loopback(theirs))

    def _callback_url(self, message: Message) -> str:
        """Nothing where it could not be called, since a provider may refuse the message for that."""
        return f"{self.hook_url}?reference={message.reference}" if self._is_reachable else ""

    def _within_retention(self, start: datetime) -> datetime:
        """A provider may refuse a question that reaches back further than its records."""
        retention = self.abilities.retention
        return max(start, wall_clock.now() - retention + _RETENTION_MARGIN) if retention else start

    def _sweep(self, cursor: str) -> Sweep:
        sweep = Sweep.at(cursor)
        start = self._within_retention(sweep.start)
        return replace(sweep, start=start) if start <= sweep.end else Sweep(start, wall_clock.now())

    async def send(self, messages: Sequence[Message]) -> list[Report]:
        return [
            mail.too_large() if mail.exceeds(message, self.largest_mail) else await self._send_one(message)
            for message in messages
        ]

    async def check(self) -> list[Diagnosis]:
        probe = await self._in_time(self._probe())
        return [self._access(probe), *(await self._review(probe) if probe.ok else ()), *self._webhook_gaps()]

    async def _in_time(self, read: Awaitable[HttpReply]) -> HttpReply:
        try:
            return await asyncio.wait_for(read, self.settings.timeout)
        except TimeoutError:
            return HttpReply(fault=Answer.TIMED_OUT)

    def _access(self, probe: HttpReply) -> Diagnosis:
        if probe.ok:
            return Diagnosis(Level.OK, "The provider accepts the credentials.")
        if probe.status in _ACCOUNT_STATUSES:
            remedy = f"Check {self.credential_keys}, and that they may read as well as send."
        else:
            remedy = "Check `base_url`, the network and the provider's status page, then try again."
        return Diagnosis(
            Level.FAULT, f"A trial read failed ({probe.fault or f'HTTP {probe.status}'}). {remedy}"
        )

    def _webhook_gaps(self) -> list[Diagnosis]:
        lost = "STOP replies" if self.channel is Channel.SMS else "complaints and late bounces"
        effect = f"so {lost} are seen only as far as polling finds them."
        if not self.public_url:
            return [Diagnosis(Level.GAP, f"No webhook can arrive, {effect} Set NOTICELEDGER_URL.")]
        if not (self.settings.sandbox or is_public(urlsplit(self.public_url).hostname or "")):
            problem = "NOTICELEDGER_URL is not a public address. No webhook can arrive from the internet"
            return [Diagnosis(Level.GAP, f"{problem}, {effect} Give it a public name.")]
        if not self.abilities.webhooks:
            return [Diagnosis(Level.GAP, f"Webhooks are refused, {effect} Set `{self.webhook_key}`.")]
        return [Diagnosis(Level.OK, f"Webhooks are accepted at {self.hook_url}")]

    async def close(self) -> None:
        await self.http.close()
