"""Says which alerts the present state of the instance calls for. It changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import NoReverseMatch, reverse

from notifications.core.enums import State
from notifications.evidence.verification import results
from notifications.jobs import failures, workers
from notifications.ledger.revisions import alerts as template_alerts
from notifications.ledger.rules.enums import Cause
from notifications.ledger.stats import backlog, tallies
from notifications.ledger.stats.enums import Measure, Span
from notifications.ledger.stats.models import Tally
from notifications.mailings import selectors as mailings_selectors
from notifications.webhooks import selectors as webhooks_selectors
from reconcile.alerts import figures
from reconcile.alerts.kinds import Condition, Kind
from reconcile.inbox import replies
from reconcile.recovery import selectors as recovery_selectors
from reconcile.review.filters import CHECKS_RAN_OUT

_FEWEST_REFUSALS = 50
_OUT_OF_CHECKS = (Cause.SUBMISSION_UNKNOWN, Cause.UNCONFIRMED)
_OVERDUE_AFTER = timedelta(hours=24)
_MOST_SUBJECTS = 3


def tallies_since(measure: Measure, moment: datetime) -> QuerySet[Tally]:
    """The five-minute tallies from the one that this moment falls in."""
    return tallies.rows(measure, Span.FIVE_MINUTES).filter(
        start__gt=moment - timedelta(seconds=Span.FIVE_MINUTES)
    )


def went_back(now: datetime) -> Iterator[Condition]:
    for banner in recovery_selectors.warnings():
        yield Condition(Kind.WENT_BACK, "", banner.text, banner.url)


def failed_verification(now: datetime) -> Iterator[Condition]:
    if results.warnings():
        yield Condition(Kind.VERIFICATION_FAILED, "", "An auditor or an admin can see why under Integrity.")


def _template_path(key: str) -> str:
    try:
        return reverse("template", args=[key])
    except NoReverseMatch:
        # The key itself may be what was altered.
        return ""


def altered_templates(now: datetime) -> Iterator[Condition]:
    for key, summary in template_alerts.altered_templates():
        yield Condition(Kind.TEMPLATE_ALTERED, key, summary, _template_path(key))


def held_back_releases(now: datetime) -> Iterator[Condition]:
    for key, summary in template_alerts.held_back_releases():
        yield Condition(Kind.RELEASE_HELD_BACK, key, summary, _template_path(key))


def stalled_jobs(now: datetime) -> Iterator[Condition]:
    for job, beat in workers.last_beats().items():
        if beat and beat < now - workers.STALLED_AFTER:
            yield Condition(Kind.JOB_STALLED, job, "No worker has been seen at it for over a minute.")


def failing_steps(now: datetime) -> Iterator[Condition]:
    """One for each step, however many providers or mailings it fails for."""
    by_step = defaultdict(list)
    for failure in failures.lasting():
        by_step[failure.step].append(failures.describe(failure))
    for step, sentences in by_step.items():
        if more := sentences[_MOST_SUBJECTS:]:
            sentences[_MOST_SUBJECTS:] = [f"It fails for {len(more):,} more."]
        yield Condition(Kind.STEP_FAILING, step, " ".join(sentences))


def paused_mailings(now: datetime) -> Iterator[Condition]:
    for mailing in mailings_selectors.paused_automatically():
        # An alert is stored and posted in clear, so it leaves out the mailing's own name.
        summary = f"A mailing of “{mailing.template.name}”: {mailing.get_pause_display()}"
        yield Condition(Kind.MAILING_PAUSED, str(mailing.id), summary, reverse("mailing", args=[mailing.id]))


def waiting_replies(now: datetime) -> Iterator[Condition]:
    if count := replies.waiting().count():
        summary = f"{count:,} {pluralize(count, 'reply waits,replies wait')} for a person."
        yield Condition(Kind.REPLIES_WAITING, "", summary, reverse("replies"))


def _providers_with_open_cases(*causes: Cause) -> list[str]:
    """From the tallies, so that the cases themselves are counted only while there is an alert."""
    return list(+tallies.summed(tallies.rows(Measure.OPEN_CASE).filter(key__in=causes), "provider"))


def out_of_checks(now: datetime) -> Iterator[Condition]:
    # By cases, so that a missing receipt which the policy settles by itself wakes nobody.
    for provider in _providers_with_open_cases(*_OUT_OF_CHECKS):
        cases = figures.cases(cause=CHECKS_RAN_OUT, provider=provider)
        summary = f"{cases.of('case')} waiting for a person."
        yield Condition(Kind.BUDGETS_EXHAUSTED, provider, summary, cases.path)


def missed_deadlines(now: datetime) -> Iterator[Condition]:
    if _providers_with_open_cases(Cause.DEADLINE_MISSED):
        cases = figures.cases(cause=Cause.DEADLINE_MISSED.value)
        summary = f"{cases.of('notice')} had no proof of delivery in time."
        yield Condition(Kind.DEADLINE_MISSED, "", summary, cases.path)


def overdue(now: datetime) -> Iterator[Condition]:
    """A notice that waits under a pause opens no case, so the queue is looked at too."""
    if _providers_with_open_cases(Cause.OVERDUE):
        cases = figures.cases(cause=Cause.OVERDUE.value)
        summary = f"{cases.of('notice')} waited more than 24 hours to be sent or checked."
        yield Condition(Kind.OVERDUE, "", summary, cases.path)
    elif min(backlog.due_since(now).values(), default=now) < now - _OVERDUE_AFTER:
        summary = "The first notice in the queue has been due for more than 24 hours."
        yield Condition(Kind.OVERDUE, "", summary, reverse("notices", query={"outcome": State.QUEUED.value}))


def refusals(now: datetime) -> Iterator[Condition]:
    codes = tallies.summed(tallies_since(Measure.REFUSAL, now - timedelta(minutes=5)), "key")
    if codes.total() >= _FEWEST_REFUSALS:
        by_code = ", ".join(f"{count:,} with status {code}" for code, count in codes.most_common())
        yield Condition(
            Kind.INTAKE_REFUSED, "", f"{codes.total():,} refused in the last 10 minutes: {by_code}."
        )


def endpoints(now: datetime) -> Iterator[Condition]:
    for endpoint, summary in webhooks_selectors.in_trouble(now):
        yield Condition(Kind.ENDPOINT_FAILING, endpoint.name, summary, reverse("webhook", args=[endpoint.id]))
