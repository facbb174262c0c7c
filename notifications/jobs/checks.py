"""Refuses django-q2 settings under which a running task would be handed out again."""

from typing import Any

from django.conf import settings
from django.core.checks import Error

from notifications.jobs.slices import LONGEST_DRAIN_SECONDS, LONGEST_HANDOVER_SECONDS, SLICE_SECONDS


def check_cluster_settings(**_: Any) -> list[Error]:
    longest = SLICE_SECONDS + LONGEST_HANDOVER_SECONDS + LONGEST_DRAIN_SECONDS
    cluster: dict[str, Any] = settings.Q_CLUSTER
    timeout, retry = cluster.get("timeout") or 0, cluster.get("retry") or 0
    # A task may wait in the cluster's buffer for as long as another one runs.
    if timeout > longest and retry > 2 * timeout:
        return []
    return [
        Error(
            "Q_CLUSTER would cut tasks short or hand them out twice.",
            hint=f"Set timeout above {longest} and retry above twice the timeout.",
            id="work.E001",
        )
    ]
