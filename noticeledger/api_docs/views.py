"""The API's docs. They hold nothing about the instance, and an engineer may have no account, so they are open."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from ninja import Swagger

from noticeledger.api.root import api
from noticeledger.api_docs import manual
from notifications.core.permissions import Permission, requires

_GUIDES = {
    manual.FIRST_PAGE: "Overview",
    "api-examples": "Examples",
    "concepts": "Statuses and states",
    "sandbox": "Test addresses",
}
# Extensions include each call's `x-scope`. The validator is a public service, so it is off.
_SWAGGER = Swagger({"showExtensions": True, "validatorUrl": None, "defaultModelsExpandDepth": 0})


@requires(Permission.ANYONE)
def guide(request: HttpRequest, name: str = manual.FIRST_PAGE) -> HttpResponse:
    if name not in manual.names():
        raise Http404
    pages = [(label, manual.url_of(each)) for each, label in _GUIDES.items()]
    pages.insert(1, ("Reference", reverse("api-reference")))
    return render(request, "api_docs/guide.html", {"pages": pages, "page": manual.page(name)})


@requires(Permission.ANYONE)
def reference(request: HttpRequest) -> HttpResponse:
    """django-ninja's own page. Since `ninja` is an installed app, its scripts are served from here."""
    return _SWAGGER.render_page(request, api)
