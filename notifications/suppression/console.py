from collections.abc import Iterator

from django.urls import reverse

from notifications.core.ids import parse_id
from notifications.core.search import Hit
from notifications.suppression.models import Suppression


def suppressions(text: str) -> Iterator[Hit]:
    if (pk := parse_id(text)) and Suppression.objects.filter(pk=pk).exists():
        yield Hit("Suppression", str(pk), reverse("suppression", args=[pk]))
