from collections.abc import Iterator

from django.db.models import Q
from django.urls import reverse

from notifications.content.models import Revision, Template
from notifications.core.search import MOST_OF_A_KIND, Hit


def templates(text: str) -> Iterator[Hit]:
    key, _, number = text.lower().partition("@")
    if (
        number.isdecimal()
        and len(number) < 10
        and (revision := Revision.objects.filter(template__key=key, number=int(number)).first())
    ):
        yield Hit("Revision", revision.title, reverse("revision", args=[key, int(number)]))
    listed = Template.objects.filter(built_in=False)
    similar = listed.filter(Q(key__icontains=text) | Q(name__icontains=text)).order_by("key")
    for template in listed.filter(key=text.lower()) or similar[:MOST_OF_A_KIND]:
        yield Hit("Template", template.name, reverse("template", args=[template.key]), template.key)
