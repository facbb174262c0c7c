from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.core import labels
from notifications.core.navigation import menu_for
from notifications.core.permissions import Permission, requires


@requires(Permission.SIGNED_IN)
def home(request: HttpRequest) -> HttpResponse:
    menu = menu_for(request)
    return redirect(menu[0].url if menu else "statuses")


@requires(Permission.SIGNED_IN)
def statuses(request: HttpRequest) -> HttpResponse:
    groups = {"A notice's status": labels.STATUSES.values(), "An attempt's state": labels.STATES.values()}
    return render(request, "console/statuses.html", {"groups": groups})
