"""Writes and reads the tallies.

A transaction only appends its changes as a `Delta`, so no writer waits for another. `fold` adds those to the `Tally`
rows later, and whoever needs exact counts calls it first.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.db.models import QuerySet, Sum

from notifications.core import clock, sql
from notifications.ledger.stats.enums import Measure, Span
from notifications.ledger.stats.models import Tally

# Measure, start, template id, channel, provider, key.
Line = tuple[str, int, int, str, str, str]

_BY_NOTICE = [Measure.STATUS, Measure.OUTCOME, Measure.UNKNOWN, Measure.DELIVERY_TIME]
_KEPT = {Span.FIVE_MINUTES: timedelta(days=2), Span.HOUR: timedelta(days=32)}
_LARGEST_FOLD = 5000
# One statement, so a crash cannot count a change twice or lose it. Both orders keep two folds from deadlocking.
_FOLD = """
    WITH taken AS (
        DELETE FROM tallies_delta
        WHERE id = ANY(ARRAY(SELECT id FROM tallies_delta ORDER BY id LIMIT %(limit)s FOR UPDATE)) RETURNING lines
    ), summed AS (
        SELECT line->>0 AS measure, (line->>1)::bigint AS start, (line->>2)::bigint AS template_id,
            line->>3 AS channel, line->>4 AS provider, line->>5 AS key,
            sum((line->>6)::bigint) AS count, sum((line->>7)::float) AS seconds
        FROM taken, jsonb_array_elements(lines) line GROUP BY 1, 2, 3, 4, 5, 6
    ), added AS (
        INSERT INTO tallies_tally AS tally (span, measure, start, template_id, channel, provider, key, count, seconds)
        SELECT span, measure, to_timestamp(coalesce(start - start %% nullif(span, 0), 0)),
            template_id, channel, provider, key, sum(count), sum(seconds)
        FROM summed, unnest(%(spans)s::int[]) span
        WHERE span = 0 OR start > 0 AND (span = %(shortest)s OR measure = ANY(%(by_notice)s))
        GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4, 5, 6, 7
        ON CONFLICT (span, measure, start, template_id, channel, provider, key)
        DO UPDATE SET count = tally.count + excluded.count, seconds = tally.seconds + excluded.seconds
    )
    SELECT count(*) FROM taken
"""
_PRUNE = """
    DELETE FROM tallies_tally WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM tallies_tally WHERE span = %s AND measure = ANY(%s) AND start < %s
        LIMIT 5000 FOR UPDATE SKIP LOCKED
    ))
"""


def start_of(moment: datetime, span: int = Span.FIVE_MINUTES.value) -> int:
    return int(moment.timestamp()) // span * span


def append(counts: Mapping[Line, int], seconds: Mapping[Line, float]) -> None:
    if lines := [(*line, count, seconds.get(line, 0)) for line, count in counts.items() if count]:
        sql.execute("INSERT INTO tallies_delta (lines) VALUES (%s::jsonb)", [orjson.dumps(lines).decode()])


def count_refusals(codes: list[int]) -> None:
    """Count notices that intake refused, by HTTP status."""
    if codes:
        now = start_of(clock.now())
        append(Counter((Measure.REFUSAL, now, 0, "", "", str(code)) for code in codes), {})


def fold(rounds: int = 10) -> bool:
    """Bring the tallies up to date. False if so many changes were waiting that some still are."""
    values = {
        "limit": _LARGEST_FOLD,
        "spans": [span.value for span in Span],
        "shortest": Span.FIVE_MINUTES.value,
        "by_notice": [measure.value for measure in _BY_NOTICE],
    }
    return any(sql.fetch(_FOLD, values)[0][0] < _LARGEST_FOLD for _ in range(rounds))


def prune() -> None:
    """Drop the dated rows that are older than anything reads."""
    now = clock.now()
    for span, kept in _KEPT.items():
        sql.execute(_PRUNE, [span.value, [measure.value for measure in Measure], now - kept])


def rows(measure: Measure, span: Span = Span.ALL_TIME) -> QuerySet[Tally]:
    return Tally.objects.filter(span=span, measure=measure)


def summed(tallies: QuerySet[Tally], *by: str) -> Counter[Any]:
    """The total count for each value of one column, or for each tuple of values of several."""
    found = tallies.values_list(*by).annotate(total=Sum("count")).order_by()
    return Counter({row[0] if len(by) == 1 else row[:-1]: row[-1] for row in found})
