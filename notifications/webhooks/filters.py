from django_filters import UUIDFilter

from notifications.core.filters import ChoiceFilter, DatedFilterSet
from notifications.webhooks.models import Delivery


class DeliveryFilter(DatedFilterSet):
    state = ChoiceFilter(
        label="Outcome",
        choices=[each for each in Delivery.State.choices if each[0] != Delivery.State.UNCONFIRMED],
    )
    subject = UUIDFilter(
        "subject_id",
        label="Notice or suppression id",
        error_messages={"invalid": "Give the whole id of a notice or a suppression."},
    )
