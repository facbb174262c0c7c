from notifications.core.filters import ChoiceFilter, DatedFilterSet
from reconcile.alerts.kinds import DESCRIPTIONS, Kind


class AlertFilter(DatedFilterSet):
    kind = ChoiceFilter(
        label="Alert", choices=[(kind, DESCRIPTIONS[kind].name) for kind in Kind if kind != Kind.TEST]
    )
