from http import HTTPStatus

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string

from notifications.core.api import problem_response
from notifications.core.errors import Refused
from notifications.core.middleware import protect

_RETRY_SECONDS = 10


class RequestRefused(Refused):
    """Refused before Django has seen it, so it has changed nothing."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self, path: str) -> HttpResponse:
        """It needs no database."""
        if path.startswith(settings.MACHINE_PATHS):
            response = problem_response(self.status, self)
        else:
            page = render_to_string("console/refused.html", {"message": self.message})
            response = HttpResponse(page, status=self.status)
        if self.status == HTTPStatus.SERVICE_UNAVAILABLE:
            response["Retry-After"] = _RETRY_SECONDS
        return protect(response)
