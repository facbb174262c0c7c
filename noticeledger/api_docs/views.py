"""The API's docs. They hold nothing about the instance, and an engineer may have no account, so they are open."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from noticeledger.api.openapi import ERRORS
from noticeledger.api_docs import manual, reference
from notifications.core.permissions import Permission, requires

_GUIDES = {
    manual.FIRST_PAGE: "Overview",
    "api-examples": "Examples",
    "concepts": "Statuses and states",
    "sandbox": "Test addresses",
}


def _render(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    pages = [(label, manual.url_of(name)) for name, label in _GUIDES.items()]
    pages.insert(1, ("Reference", reverse("api-reference")))
    return render(request, template, {"pages": pages, "calls": reference.calls(), **context})


@requires(Permission.ANYONE)
def guide(request: HttpRequest, name: str = manual.FIRST_PAGE) -> HttpResponse:
    if name not in manual.names():
        raise Http404
    return _render(request, "api_docs/guide.html", page=manual.page(name))


@requires(Permission.ANYONE)
def all_calls(request: HttpRequest) -> HttpResponse:
    errors = [(status, manual.inline(meaning)) for status, meaning in ERRORS.items()]
    return _render(request, "api_docs/reference.html", shapes=reference.shapes(), errors=errors)
