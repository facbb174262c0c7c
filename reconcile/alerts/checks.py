"""Runs each search for conditions alone, so that one which fails hides no other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notifications.core.batches import skipping_on_error
from notifications.jobs.steps import Step
from reconcile.alerts import conditions, provider_conditions
from reconcile.alerts.kinds import Condition, Kind

_LOOKING = Step("alert_condition", "Looking for the alert “{}”", every=timedelta(minutes=1))


@dataclass(frozen=True)
class Check:
    find: Callable[[datetime], Iterable[Condition]]
    kinds: tuple[Kind, ...]
    # Cheap enough to read for a page, so that a person sees at once that it has begun or ended.
    on_pages: bool = False
    reads_tallies: bool = False


@dataclass
class Findings:
    holding: dict[tuple[str, str], Condition] = field(default_factory=dict)
    # Only of these is it known that an alert which was not found has ended.
    kinds_seen: set[str] = field(default_factory=set)

    def add(self, finder: Check, now: datetime) -> None:
        self.holding |= {(each.kind.value, each.subject): each for each in finder.find(now)}
        self.kinds_seen.update(finder.kinds)


CHECKS = (
    Check(conditions.went_back, (Kind.WENT_BACK,), on_pages=True),
    Check(conditions.failed_verification, (Kind.VERIFICATION_FAILED,)),
    Check(conditions.altered_templates, (Kind.TEMPLATE_ALTERED,)),
    Check(conditions.held_back_releases, (Kind.RELEASE_HELD_BACK,), on_pages=True),
    Check(provider_conditions.paused, (Kind.PROVIDER_PAUSED,), on_pages=True),
    Check(provider_conditions.failing_sends, (Kind.SENDS_FAILING,), on_pages=True),
    Check(provider_conditions.refused_checks, (Kind.CHECKS_REFUSED,)),
    Check(provider_conditions.missing, (Kind.NO_PROVIDER,)),
    Check(provider_conditions.stuck, (Kind.STUCK,)),
    Check(provider_conditions.failures, (Kind.FAILURES_ROSE, Kind.FAILURES_STOPPED), reads_tallies=True),
    Check(provider_conditions.silent_webhooks, (Kind.SILENT_WEBHOOK,), reads_tallies=True),
    Check(conditions.paused_mailings, (Kind.MAILING_PAUSED,), on_pages=True),
    Check(conditions.waiting_replies, (Kind.REPLIES_WAITING,), on_pages=True),
    Check(conditions.out_of_checks, (Kind.BUDGETS_EXHAUSTED,), on_pages=True, reads_tallies=True),
    Check(conditions.missed_deadlines, (Kind.DEADLINE_MISSED,), on_pages=True, reads_tallies=True),
    Check(conditions.overdue, (Kind.OVERDUE,), on_pages=True, reads_tallies=True),
    Check(conditions.refusals, (Kind.INTAKE_REFUSED,), reads_tallies=True),
    Check(conditions.endpoints, (Kind.ENDPOINT_FAILING,)),
    Check(conditions.stalled_jobs, (Kind.JOB_STALLED,)),
    # Last, since the others may add to it.
    Check(conditions.failing_steps, (Kind.STEP_FAILING,), on_pages=True),
)


def for_review(now: datetime, *, tallies_are_current: bool) -> Findings:
    findings = Findings()
    for finder in CHECKS:
        if tallies_are_current or not finder.reads_tallies:
            with _LOOKING.guard(finder.kinds[0].value):
                findings.add(finder, now)
    return findings


def for_page(now: datetime) -> Findings:
    findings = Findings()
    for finder in CHECKS:
        if finder.on_pages:
            with skipping_on_error():
                findings.add(finder, now)
    return findings
