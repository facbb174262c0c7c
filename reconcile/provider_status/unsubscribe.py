"""The page behind an unsubscribe link. Link scanners fetch it, so only a POST changes anything (RFC 8058)."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

from notifications.core.permissions import Permission, requires
from notifications.ledger import unsubscribe_links


@requires(Permission.ANYONE)
@csrf_exempt
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    attempt = unsubscribe_links.attempt_for(token)
    if attempt and request.method == "POST":
        unsubscribe_links.unsubscribe(attempt)
    context = {"known": bool(attempt), "done": attempt and unsubscribe_links.is_unsubscribed(attempt)}
    return render(request, "sources/unsubscribe.html", context, status=200 if attempt else 404)
