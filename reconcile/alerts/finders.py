"""Runs each search for conditions alone, so that one which fails hides no other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notifications.core.isolation import skipping_on_error
from notifications.jobs.steps import Step
from reconcile.alerts import conditions, provider_conditions
from reconcile.alerts.kinds import Condition, Kind

_LOOKING = Step("alert_condition", "Looking for the alert “{}”", every=timedelta(minutes=1))


@dataclass(frozen=True)
class Finder:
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

    def add(self, finder: Finder, now: datetime) -> None:
        self.holding |= {(each.kind.value, each.subject): each for each in finder.find(now)}
        self.kinds_seen.update(finder.kinds)


FINDERS = (
    Finder(conditions.went_back, (Kind.WENT_BACK,), on_pages=True),
    Finder(conditions.failed_verification, (Kind.VERIFICATION_FAILED,)),
    Finder(conditions.altered_templates, (Kind.TEMPLATE_ALTERED,)),
    Finder(conditions.held_back_releases, (Kind.RELEASE_HELD_BACK,), on_pages=True),
    Finder(provider_conditions.paused, (Kind.PROVIDER_PAUSED,), on_pages=True),
    Finder(provider_conditions.failing_sends, (Kind.SENDS_FAILING,), on_pages=True),
    Finder(provider_conditions.refused_checks, (Kind.CHECKS_REFUSED,)),
    Finder(provider_conditions.missing, (Kind.NO_PROVIDER,)),
    Finder(provider_conditions.stuck, (Kind.STUCK,)),
    Finder(provider_conditions.failures, (Kind.FAILURES_ROSE, Kind.FAILURES_STOPPED), reads_tallies=True),
    Finder(provider_conditions.silent_webhooks, (Kind.SILENT_WEBHOOK,), reads_tallies=True),
    Finder(conditions.paused_mailings, (Kind.MAILING_PAUSED,), on_pages=True),
    Finder(conditions.waiting_replies, (Kind.REPLIES_WAITING,), on_pages=True),
    Finder(conditions.out_of_checks, (Kind.BUDGETS_EXHAUSTED,), on_pages=True, reads_tallies=True),
    Finder(conditions.missed_deadlines, (Kind.DEADLINE_MISSED,), on_pages=True, reads_tallies=True),
    Finder(conditions.overdue, (Kind.OVERDUE,), on_pages=True, reads_tallies=True),
    Finder(conditions.refusals, (Kind.INTAKE_REFUSED,), reads_tallies=True),
    Finder(conditions.endpoints, (Kind.ENDPOINT_FAILING,)),
    Finder(conditions.stalled_jobs, (Kind.JOB_STALLED,)),
    # Last, since the others may add to it.
    Finder(conditions.failing_steps, (Kind.STEP_FAILING,), on_pages=True),
)


def for_review(now: datetime, *, tallies_are_current: bool) -> Findings:
    findings = Findings()
    for finder in FINDERS:
        if tallies_are_current or not finder.reads_tallies:
            with _LOOKING.guard(finder.kinds[0].value):
                findings.add(finder, now)
    return findings


def for_page(now: datetime) -> Findings:
    findings = Findings()
    for finder in FINDERS:
        if finder.on_pages:
            with skipping_on_error():
                findings.add(finder, now)
    return findings
