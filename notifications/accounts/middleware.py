"""What accounts add to every page request: the instance, and one answer to a double click on signing in."""

from datetime import timedelta
from http import HTTPStatus
from zoneinfo import ZoneInfo

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone

from notifications.accounts.models import Instance, Person
from notifications.core import clock, submissions
from notifications.core.middleware import Handler
from notifications.core.models import Submission

_SESSION_CHANGING_PATHS = ("/accounts/", "/join/")
_DOUBLE_CLICK = timedelta(seconds=30)


def with_instance(get_response: Handler) -> Handler:
    """Pages show the test banner, and times in the person's own zone or else the instance's."""

    def load_instance(request: HttpRequest) -> HttpResponse:
        instance = request.instance = Instance.objects.first()  # type: ignore[attr-defined]
        own_zone = request.user.time_zone if isinstance(request.user, Person) else ""
        with timezone.override(ZoneInfo(own_zone or (instance.time_zone if instance else "UTC"))):
            return get_response(request)

    return load_instance


def answer_double_clicks(get_response: Handler) -> Handler:
    """Gives a second click on an account's form the redirect and cookies that the first was given.

    These forms, most of them django-allauth's, replace the session, and a browser drops the answer to the first
    click. So this comes before the session is read. Only the browser that sent the first click is answered.
    """

    def answer_once(request: HttpRequest) -> HttpResponse:
        is_covered = request.method == "POST" and request.path.startswith(_SESSION_CHANGING_PATHS)
        browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
        if not (is_covered and browser and (token := submissions.Token.read(request.POST))):
            return get_response(request)
        # The digest covers the token, so it names this copy of the form with these entries.
        pk = submissions.hash_input(request)
        with submissions.locked(f"{token.nonce} session"):
            earlier = Submission.objects.filter(id=pk, at__gt=clock.now() - _DOUBLE_CLICK).first()
            first = submissions.read_content(earlier) if earlier else None
            if first and browser in first["browser"]:
                repeated = HttpResponseRedirect(first["location"])
                for cookie in first["cookies"]:
                    repeated.cookies.load(cookie)
                return repeated
            response = get_response(request)
            if response.status_code == HTTPStatus.FOUND:
                renewed = response.cookies.get(settings.CSRF_COOKIE_NAME)
                answer = {
                    "browser": [browser, renewed.value if renewed else browser],
                    "location": response["Location"],
                    "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
                }
                submissions.store(pk, answer)
            return response

    return answer_once
