from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from notifications.console.access import Permission, requires
from notifications.console.navigation import Item


@requires(Permission.VIEW_TEMPLATES)
def blank(request: HttpRequest, **_: object) -> HttpResponse:
    return render(request, "console/base.html")


urlpatterns = [
    path("templates/", blank, name="templates"),
    path("templates/<slug:key>/", blank, name="template"),
    path("templates/<slug:key>/<int:number>/", blank, name="revision"),
]
navigation = [Item("Compliance", "Templates", "templates")]
