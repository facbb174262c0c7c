from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import include, is_valid_path, path, re_path
from django.views.decorators.csrf import csrf_exempt

from noticeledger.api import root
from notifications.core.api import problem_response
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, requires


@requires(Permission.ANYONE)
@csrf_exempt
def no_such_call(request: HttpRequest) -> HttpResponse:
    hint = "/api-docs/ and /api/v1/openapi.json list them."
    rest = request.path_info.removeprefix("/api/").removeprefix("v1/").strip("/")
    meant = is_valid_path(f"/api/v1/{rest}")
    if meant and meant.func is not no_such_call:
        hint = f"Calls start with /api/v1/ and have no slash at the end: /api/v1/{rest}"
    return problem_response(404, Refused(f"There is no such call. {hint}"))


urlpatterns = [
    # django-ninja's own page at the root is a 404 in HTML.
    path("api/v1/", no_such_call),
    path("api/v1/", root.urls),
    re_path("^api/", no_such_call),
    *(path("", include(module)) for module in settings.PAGES),
]
