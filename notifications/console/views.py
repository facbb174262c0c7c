from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.console import words
from notifications.console.access import Permission, requires
from notifications.console.navigation import menu_for


@requires(Permission.SIGNED_IN)
def home(request: HttpRequest) -> HttpResponse:
    menu = menu_for(request)
    return redirect(menu[0].url if menu else "statuses")


@requires(Permission.SIGNED_IN)
def statuses(request: HttpRequest) -> HttpResponse:
    groups = {"A notice's status": words.STATUSES.values(), "An attempt's state": words.STATES.values()}
    return render(request, "console/statuses.html", {"groups": groups})
