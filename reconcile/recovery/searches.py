"""Claims the searches for held notices, and records what the providers answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.core import clock, sql
from notifications.core.batches import run_batch_or_each
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Answer, Source, State
from notifications.core.ids import first_id_at
from notifications.jobs.leases import Lease
from notifications.ledger import models, provider_registry
from notifications.ledger.findings import apply_findings, id_owners
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import provider_reports
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.rules.records import Notice
from notifications.providers.base import Enquiry, Provider, Report
from reconcile.inbox import services
from reconcile.inbox.storage import KEPT_FOR
from reconcile.recovery import held_notices, lost_attempts
from reconcile.recovery.models import Candidate, Recovery, SearchResult

# A provider's clock is not ours.
_MARGIN = timedelta(minutes=1)
_WAITS_AFTER_A_FAILURE = tuple(timedelta(seconds=seconds) for seconds in (2, 10, 60, 300))


@dataclass(slots=True)
class Search:
    candidate_id: UUID
    notice_id: UUID
    # None if the notice's content has been erased, or the provider removed.
    enquiry: Enquiry | None
    reports: Sequence[Report] = ()


@transaction.atomic
def claim(recovery: Recovery, provider: Provider[Any], limit: int) -> list[Search]:
    lease = Lease("due_at", timedelta(seconds=provider.lease_seconds))
    taken = lease.take(Candidate.objects.filter(provider=provider.name).order_by("priority", "due_at"), limit)
    plaintexts = decrypt_records({each.notice_id for each in taken}, contents=True) if taken else {}
    window = recovery.search_from - _MARGIN, recovery.noticed_at + _MARGIN
    searches = []
    for each in taken:
        plaintext, enquiry = plaintexts.get(each.notice_id), None
        if content := plaintext and plaintext.contents.get(provider.channel):
            enquiry = Enquiry(each.reference.hex, *window, to=content["to"], text=content["text"])
        searches.append(Search(each.id, each.notice_id, enquiry))
    return searches


def without_provider() -> list[Search]:
    """Searches at a provider that has left providers.toml, which would otherwise wait for ever."""
    searchable = [
        name for name, provider in provider_registry.providers().items() if provider.abilities.search
    ]
    stranded = Candidate.objects.filter(due_at__isnull=False).exclude(provider__in=searchable)
    return [Search(*row, None) for row in stranded.values_list("id", "notice_id")[:1000]]


def forget_old() -> None:
    """Delete the finished candidates that are older than any event in the inbox, which alone could name them."""
    Candidate.objects.filter(id__lt=first_id_at(clock.now() - KEPT_FOR)).exclude(
        result=SearchResult.WAITING
    ).delete()


@transaction.atomic
def record(recovery: Recovery, searches: list[Search]) -> None:
    """A search that cannot be recorded comes due again when its lease ends."""
    run_batch_or_each(partial(_record, recovery), searches)


def _record(recovery: Recovery, searches: Sequence[Search]) -> list[None]:
    locked = LockedNotices({search.notice_id for search in searches})
    by_notice = held_notices.candidates_of(recovery, locked.notices)
    before = {
        candidate.id: (candidate.result, candidate.due_at)
        for each in by_notice.values()
        for candidate in each
    }
    # Those of an earlier recovery, or of a notice that has been purged.
    Candidate.objects.filter(
        id__in=[s.candidate_id for s in searches if s.candidate_id not in before]
    ).delete()
    new = held_notices.presumed_new(recovery, locked.notices.values())
    owners = id_owners([r.external_id for search in searches for r in search.reports if r.external_id])
    findings, touched = [], {}
    for search in searches:
        own = by_notice[search.notice_id]
        candidate = next((each for each in own if each.id == search.candidate_id), None)
        if candidate is None or candidate.result != SearchResult.WAITING:
            continue
        notice = touched[candidate.notice_id] = locked.notices[candidate.notice_id]
        free = [
            r for r in search.reports if r.external_id and (candidate.provider, r.external_id) not in owners
        ]
        if not free:
            _note_miss(locked, candidate, own, search)
        elif any(report.inferred for report in free) and _is_doubtful(recovery, notice, candidate, free):
            candidate.result, candidate.due_at = SearchResult.LOOKALIKE, None
        else:
            attempt_id = lost_attempts.record_attempt(recovery, locked, candidate, free[0])
            owners[candidate.provider, free[0].external_id] = attempt_id
            findings.append(Finding(notice.id, attempt_id, Source.SEARCH, free))
            _skip_beyond(candidate, own)
    apply_findings(locked, findings)
    for notice in touched.values():
        held_notices.advance(
            recovery, locked, notice, by_notice[notice.id], by_notice[notice.id], is_new=notice.id in new
        )
    locked.apply_policy()
    locked.write()
    changed = [
        candidate
        for each in by_notice.values()
        for candidate in each
        if before[candidate.id] != (candidate.result, candidate.due_at)
    ]
    sql.update(Candidate, ["result", "failures", "due_at"], changed)
    services.wake([report.external_id for finding in findings for report in finding.reports])
    if new:
        held_notices.wake_sender()
    return []


def _note_miss(locked: LockedNotices, candidate: Candidate, own: list[Candidate], search: Search) -> None:
    answered = all(report.answer in (Answer.GIVEN, Answer.EMPTY) for report in search.reports)
    if search.enquiry and answered:
        candidate.result, candidate.due_at = SearchResult.NOT_FOUND, None
    elif search.enquiry and candidate.failures < len(_WAITS_AFTER_A_FAILURE):
        wait = locked.now + _WAITS_AFTER_A_FAILURE[candidate.failures]
        candidate.failures, candidate.due_at = (
            candidate.failures + 1,
            max(wait, provider_reports.not_before(search.reports, locked.now)),
        )
    else:
        for other in own:
            if other.provider == candidate.provider and other.result == SearchResult.WAITING:
                other.result = SearchResult.NO_ANSWER if search.enquiry else SearchResult.NO_SEARCH
                other.due_at = None


def _skip_beyond(found: Candidate, own: list[Candidate]) -> None:
    """After an attempt that was taken, only its successor is looked for. Finding that reopens the next."""
    for candidate in own:
        provider = provider_registry.providers().get(candidate.provider)
        if not (provider and provider.abilities.search_by_reference):
            continue
        if candidate.result in (SearchResult.WAITING, SearchResult.NOT_NEEDED):
            is_next = candidate.number == found.number + 1
            candidate.result = SearchResult.WAITING if is_next else SearchResult.NOT_NEEDED


def _is_doubtful(recovery: Recovery, notice: Notice, candidate: Candidate, reports: list[Report]) -> bool:
    """Whether a message with this recipient and text could have come from anything but a lost attempt of ours."""
    if notice.created_at > recovery.noticed_at or len({report.external_id for report in reports}) > 1:
        return True
    unnamed = (State.SENDING, State.SUBMISSION_UNKNOWN)
    if any(
        a.channel == candidate.channel and a.state in unnamed and not a.external_id for a in notice.attempts
    ):
        return True
    rivals = set(
        models.Notice.objects.filter(
            **{f"{candidate.channel}_key": notice.recipient_key(candidate.channel)},
            created_at__lte=recovery.noticed_at,
            attempts__state__in=[State.QUEUED, *unnamed],
        ).values_list("id", flat=True)
    ) - {notice.id}
    plaintexts = decrypt_records(rivals | {notice.id}, contents=True) if rivals else {}
    texts = {
        key: plaintext.contents.get(candidate.channel, {}).get("text")
        for key, plaintext in plaintexts.items()
    }
    return any(texts.get(rival) in (None, texts.get(notice.id)) for rival in rivals)
