"""The Prometheus endpoint. Every value comes from the database, so any process on any machine gives the same."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import accumulate, product
from typing import Any

from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from ninja import Router
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from notifications.accounts.api_keys import needs
from notifications.accounts.scopes import KeyScope
from notifications.content.models import Template
from notifications.core import clock
from notifications.core.batches import skipping_on_error
from notifications.core.enums import Channel, State, Status
from notifications.jobs import failures, workers
from notifications.ledger import provider_registry
from notifications.ledger.rules.enums import Cause, Situation
from notifications.ledger.stats import backlog, tallies
from notifications.ledger.stats.enums import DELIVERY_BANDS, LATENCY_BANDS, Measure, UnknownOutcome, band_keys
from reconcile.alerts.kinds import Kind
from reconcile.alerts.models import Alert

router = Router(tags=["Metrics"])
_PREFIX = "noticeledger_"
_UNSETTLED = (State.SENDING, State.SUBMISSION_UNKNOWN, State.ACCEPTED)


def _family(
    kind: Any, name: str, about: str, values: Mapping[Any, float], /, **labels: Sequence[str]
) -> Metric:
    """Each combination of the given label values starts at zero, so that its first rise shows as a rise."""
    family: Metric = kind(_PREFIX + name, about, labels=list(labels))
    samples: dict[tuple[str, ...], float] = dict.fromkeys(product(*labels.values()), 0)
    samples |= {key if isinstance(key, tuple) else (key,): value for key, value in values.items()}
    for key, value in sorted(samples.items()):
        family.add_metric([*map(str, key)], value)  # type: ignore[attr-defined]
    return family


def _counter(name: str, about: str, values: Mapping[Any, float], /, **labels: Sequence[str]) -> Metric:
    return _family(CounterMetricFamily, name, about, values, **labels)


def _gauge(name: str, about: str, values: Mapping[Any, float], /, **labels: Sequence[str]) -> Metric:
    return _family(GaugeMetricFamily, name, about, values, **labels)


def _totals(measure: Measure, *by: str) -> Mapping[Any, int]:
    return tallies.summed(tallies.rows(measure), *by)


def _histogram(
    name: str, about: str, measure: Measure, bounds: Sequence[float], column: str, names: Mapping[Any, str]
) -> Metric:
    family = HistogramMetricFamily(_PREFIX + name, about, labels=[column.removesuffix("_id")])
    rows = tallies.rows(measure).values_list(column, "key").annotate(n=Sum("count"), total=Sum("seconds"))
    found = {(owner, key): (count, seconds) for owner, key, count, seconds in rows}
    keys = band_keys(bounds)
    for owner, label in names.items():
        counts, seconds = zip(*(found.get((owner, key), (0, 0)) for key in keys), strict=True)
        family.add_metric([label], list(zip(keys, accumulate(counts), strict=True)), sum(seconds))
    return family


def _history() -> Iterator[Metric]:
    providers = list(provider_registry.providers())
    yield _counter(
        "attempt_transitions",
        "Attempts that entered each state.",
        _totals(Measure.TRANSITION, "channel", "key"),
        channel=list(Channel),
        state=list(State),
    )
    yield _counter(
        "poll_budgets_exhausted",
        "Attempts whose checks ran out while they were still unknown or unconfirmed.",
        _totals(Measure.EXHAUSTED, "provider", "key"),
        provider=providers,
        situation=[Situation.UNKNOWN, Situation.UNCONFIRMED],
    )
    answers = _totals(Measure.EVIDENCE, "provider", "key")
    yield _counter(
        "observations",
        "Pieces of evidence, by their source and by how the exchange ended.",
        {(provider, *key.split(":")): count for (provider, key), count in answers.items()},
        provider=[],
        source=[],
        answer=[],
    )
    refusals = _totals(Measure.REFUSAL, "key")
    yield _counter("intake_refused", "Notices that the API refused.", refusals, code=["400", "409", "422"])
    yield _histogram(
        "provider_latency_seconds",
        "From handing an attempt over to recording the provider's reply.",
        Measure.LATENCY,
        LATENCY_BANDS,
        "provider",
        {name: name for name in providers},
    )
    yield _histogram(
        "delivery_seconds",
        "From when a notice was to be sent to its first reported delivery.",
        Measure.DELIVERY_TIME,
        DELIVERY_BANDS,
        "template_id",
        dict(Template.objects.order_by("key").values_list("pk", "key")),
    )
    yield _gauge(
        "notices", "Notices by their present status.", _totals(Measure.STATUS, "key"), status=list(Status)
    )
    ways = _totals(Measure.UNKNOWN, "key")
    yield _gauge(
        "unknowns",
        "Notices with an unknown submission, by what became of it.",
        ways,
        way=list(UnknownOutcome),
    )


def _ages(now: datetime, moments: Mapping[Any, datetime]) -> dict[Any, float]:
    return {key: max((now - moment).total_seconds(), 0) for key, moment in moments.items()}


def _present(now: datetime) -> Iterator[Metric]:
    providers, channels, groups = list(provider_registry.providers()), list(Channel), backlog.unsettled(now)
    queued = tallies.summed(tallies.rows(Measure.OUTCOME).filter(key=State.QUEUED), "channel")
    yield _gauge(
        "queue_depth", "Queued attempts, those scheduled for later included.", queued, channel=channels
    )
    waits = _ages(now, backlog.due_since(now))
    yield _gauge(
        "queue_wait_seconds", "How long the first queued attempt has been due.", waits, channel=channels
    )
    yield _gauge(
        "unsettled_attempts",
        "Attempts that are being sent, being checked or in review.",
        {(group.provider, group.state): group.count for group in groups},
        provider=providers,
        state=_UNSETTLED,
    )
    yield _gauge(
        "oldest_unsettled_age_seconds",
        "How long ago the oldest unsettled attempt was handed over.",
        _ages(now, {(group.provider, group.state): group.oldest for group in groups}),
        provider=providers,
        state=_UNSETTLED,
    )
    yield _gauge("open_cases", "Open review cases.", _totals(Measure.OPEN_CASE, "key"), cause=list(Cause))


def _alerts() -> Iterator[Metric]:
    raised = dict.fromkeys(Alert.objects.filter(cleared_at=None).values_list("kind", "subject"), 1)
    yield _gauge("alert_raised", "1 for each alert that is raised.", raised, kind=list(Kind), subject=[""])


def _work(now: datetime) -> Iterator[Metric]:
    failing = _ages(now, {(failure.step, failure.subject): failure.since for failure in failures.lasting()})
    yield _gauge("steps_failing", "Steps of background work that keep failing.", {(): len(failing)})
    yield _gauge(
        "step_failing_seconds", "How long each such step has been failing.", failing, step=[], subject=[]
    )
    beats = workers.last_beats()
    yield _gauge(
        "worker_heartbeat_age_seconds",
        "How long ago a worker last reported, or +Inf if none ever has.",
        dict.fromkeys(beats, float("inf")) | _ages(now, {job: beat for job, beat in beats.items() if beat}),
        work=list(beats),
    )


class _Ledger(Collector):
    def collect(self) -> Iterator[Metric]:
        now = clock.now()
        # Whatever else cannot be read, the failing steps must show.
        with skipping_on_error():
            tallies.fold()
        for families in (_history(), _present(now), _alerts()):
            with skipping_on_error():
                yield from families
        yield from _work(now)


_TEXT = {"responses": {200: {"description": "OK", "content": {"text/plain": {"schema": {"type": "string"}}}}}}


@router.get("/metrics", **needs(KeyScope.READ_METRICS, **_TEXT))
def metrics(request: HttpRequest) -> HttpResponse:
    """The whole instance in Prometheus's text format. Scrape one address, however many machines there are."""
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(_Ledger()), content_type=content_type)
