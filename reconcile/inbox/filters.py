from notifications.core.filters import ChoiceFilter, FilterSet
from reconcile.inbox.models import Fate, InboundEvent


class InboundEventFilter(FilterSet):
    # Waiting events are left out: the index that serves this filter does not hold them.
    fate = ChoiceFilter(label="Outcome", choices=[each for each in Fate.choices if each[0] != Fate.WAITING])

    class Meta:
        model = InboundEvent
        fields: list[str] = []
