"""The columns of a recovery that are sealed."""

from notifications.evidence.seals.kinds import SealKind, register
from reconcile.recovery.models import Recovery

register(
    SealKind("recovery", Recovery, "noticed_at", ("id sign lost_from noticed_at search_from",)),
    SealKind(
        "recovery_end", Recovery, "resumed_at", ("id resumed_at resumed_by watch_until",), set_later=True
    ),
)
