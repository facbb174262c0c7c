from django.http import HttpRequest, HttpResponse
from django.urls import include, is_valid_path, path, re_path
from django.utils.module_loading import autodiscover_modules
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
    # Providers' webhooks come first, since they are called most.
    path("", include("reconcile.inbox.urls")),
    path("", include("notifications.core.urls")),
    path("", include("reconcile.dashboard.urls")),
    path("", include("reconcile.alerts.urls")),
    path("", include("notifications.ledger.urls")),
    path("", include("reconcile.review.urls")),
    path("", include("reconcile.provider_status.urls")),
    path("", include("notifications.ledger.routing.urls")),
    path("", include("reconcile.recovery.urls")),
    path("", include("templates_admin.urls")),
    path("", include("templates_admin.shared.urls")),
    path("", include("templates_admin.translations.urls")),
    path("", include("notifications.suppression.urls")),
    path("", include("notifications.mailings.urls")),
    path("", include("notifications.core.audit.urls")),
    path("", include("notifications.evidence.urls")),
    path("", include("notifications.recipients.urls")),
    path("", include("notifications.jobs.urls")),
    path("", include("notifications.accounts.urls")),
    path("", include("noticeledger.api_docs.urls")),
    path("", include("notifications.webhooks.urls")),
]

handler404 = "notifications.evidence.views.not_found"

# Each app's menu items, search results and banners.
autodiscover_modules("console")
