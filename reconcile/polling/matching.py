"""Decides whether a message that merely looks like an attempt's may be bound to it."""

from dataclasses import replace
from datetime import timedelta

from django.db.models import Q

from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Answer, State
from notifications.ledger.findings import id_owners
from notifications.ledger.models import Attempt
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Report


def screen(finding: Finding) -> Finding:
    """Keep an inferred match only if it is the one unclaimed message, and no other attempt could be its source."""
    if not any(report.inferred for report in finding.reports):
        return finding
    attempt = Attempt.objects.select_related("notice").get(pk=finding.attempt_id)
    # Rivals first: one that gets its id in between is then seen as a rival or as an owner, never as neither.
    contested = _has_rival(attempt)
    owners = id_owners([report.external_id for report in finding.reports])
    free = [
        r for r in finding.reports if owners.get((attempt.provider, r.external_id), attempt.id) == attempt.id
    ]
    if not free:
        return replace(finding, reports=[Report(Answer.EMPTY)])
    if contested or len({report.external_id for report in free}) > 1:
        return replace(
            finding, reports=[Report(Answer.AMBIGUOUS, raw=b"\n".join(report.raw for report in free))]
        )
    return replace(finding, reports=free)


def _has_rival(attempt: Attempt) -> bool:
    """Whether the same text went to the same recipient, without an id, in a lease that overlaps this one."""
    assert attempt.sent_at and attempt.lease_until
    key = f"{attempt.channel}_key"
    # Providers give creation times in whole seconds.
    second = timedelta(seconds=1)
    rivals = set(
        Attempt.objects.filter(
            ~Q(pk=attempt.pk),
            Q(**{f"notice__{key}": getattr(attempt.notice, key)}),
            provider=attempt.provider,
            external_id=None,
            state__in=[State.SENDING, State.SUBMISSION_UNKNOWN],
            sent_at__lte=attempt.lease_until + second,
            lease_until__gte=attempt.sent_at - second,
        ).values_list("notice_id", flat=True)
    )
    if not rivals:
        return False
    plaintexts = decrypt_records(rivals | {attempt.notice_id}, contents=True)
    texts = {
        key: plaintext.contents.get(attempt.channel, {}).get("text") for key, plaintext in plaintexts.items()
    }
    # Content that can no longer be read might have been the same.
    return any(texts.get(rival) in (None, texts.get(attempt.notice_id)) for rival in rivals)
