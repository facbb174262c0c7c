from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from notifications.console.access import Permission, requires
from notifications.console.api import problem_response
from notifications.foundation.errors import Refused
from notifications.project import api


@requires(Permission.ANYONE)
@csrf_exempt
def no_such_call(request: HttpRequest) -> HttpResponse:
    return problem_response(
        404, Refused("There is no such call. /api-docs/ and /api/v1/openapi.json list them.")
    )


urlpatterns = [
    path("api/v1/", api.urls),
    re_path("^api/", no_such_call),
    *(path("", include(module)) for module in settings.PAGES),
]
