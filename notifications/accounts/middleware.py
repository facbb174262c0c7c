from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from notifications.accounts.models import Instance, Person
from notifications.core.middleware import Handler


def with_instance(get_response: Handler) -> Handler:
    """Pages show the test banner, and times in the person's own zone or else the instance's."""

    def load_instance(request: HttpRequest) -> HttpResponse:
        instance = request.instance = Instance.objects.first()  # type: ignore[attr-defined]
        own_zone = request.user.time_zone if isinstance(request.user, Person) else ""
        with timezone.override(ZoneInfo(own_zone or (instance.time_zone if instance else "UTC"))):
            return get_response(request)

    return load_instance
