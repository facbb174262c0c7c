from notifications.core.filters import ChoiceFilter, FilterSet
from reconcile.inbox.models import EventOutcome, InboundEvent


class InboundEventFilter(FilterSet):
    # Waiting events are left out: the index that serves this filter does not hold them.
    fate = ChoiceFilter(
        label="Outcome", choices=[each for each in EventOutcome.choices if each[0] != EventOutcome.WAITING]
    )

    class Meta:
        model = InboundEvent
        fields: list[str] = []
