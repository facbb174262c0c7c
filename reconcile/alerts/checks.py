"""The list of checks for alert conditions. Each runs alone, so that one which fails hides no other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notifications.core.batches import skipping_on_error
from notifications.jobs.steps import Step
from reconcile.alerts import conditions, provider_conditions
from reconcile.alerts.kinds import Condition, Kind

_CHECKING = Step("alert_condition", "Looking for the alert “{}”", every=timedelta(minutes=1))


@dataclass(frozen=True)
class Check:
    find: Callable[[datetime], Iterable[Condition]]
    kinds: tuple[Kind, ...]
    # Cheap enough to run for every page, so that a person sees at once that it has begun or ended.
    on_pages: bool = False
    reads_tallies: bool = False
    # Its alert counts a list, so while that is raised every page counts again.
    has_figure: bool = False


@dataclass
class Findings:
    conditions: dict[tuple[str, str], Condition] = field(default_factory=dict)
    # Only of these is it known that an alert which was not found has ended.
    kinds_seen: set[str] = field(default_factory=set)

    def add(self, check: Check, now: datetime) -> None:
        self.conditions |= {(each.kind.value, each.subject): each for each in check.find(now)}
        self.kinds_seen.update(check.kinds)


CHECKS = (
    Check(conditions.went_back, (Kind.WENT_BACK,), on_pages=True),
    Check(conditions.failed_verification, (Kind.VERIFICATION_FAILED,)),
    Check(conditions.altered_templates, (Kind.TEMPLATE_ALTERED,)),
    Check(conditions.held_back_releases, (Kind.RELEASE_HELD_BACK,), on_pages=True),
    Check(provider_conditions.paused, (Kind.PROVIDER_PAUSED,), on_pages=True),
    Check(provider_conditions.failing_sends, (Kind.SENDS_FAILING,), on_pages=True),
    Check(provider_conditions.refused_checks, (Kind.CHECKS_REFUSED,)),
    Check(provider_conditions.missing, (Kind.NO_PROVIDER,)),
    Check(provider_conditions.stuck, (Kind.STUCK,), has_figure=True),
    Check(
        provider_conditions.failures,
        (Kind.FAILURES_ROSE, Kind.FAILURES_STOPPED),
        reads_tallies=True,
        has_figure=True,
    ),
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
    for check in CHECKS:
        if tallies_are_current or not check.reads_tallies:
            with _CHECKING.guard(check.kinds[0].value):
                findings.add(check, now)
    return findings


def for_page(now: datetime, raised_kinds: set[str]) -> Findings:
    findings = Findings()
    for check in CHECKS:
        if check.on_pages or (check.has_figure and raised_kinds.intersection(check.kinds)):
            with skipping_on_error():
                findings.add(check, now)
    return findings
