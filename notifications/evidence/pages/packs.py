from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.console.access import Permission, requires
from notifications.console.downloads import download
from notifications.evidence.packs import building
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.ledger.models import Notice
from notifications.ledger.pages.listing import Filters


@requires(Permission.REVEAL)
@require_POST
def for_notice(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    get_object_or_404(Notice, pk=pk)
    return download(
        building.export(Notice.objects.filter(pk=pk), by=signed_in(request).actor), f"evidence-{pk}.zip"
    )


@requires(Permission.REVEAL)
@require_POST
def for_filter(request: HttpRequest) -> HttpResponseBase:
    """Whatever the list of notices shows under the same query, a recipient's search included."""
    try:
        return download(
            building.export(Filters(request.GET).notices(), by=signed_in(request).actor),
            f"evidence-{clock.now():%Y-%m-%d-%H%M%S}.zip",
        )
    except Refused as refusal:
        messages.error(request, refusal.message)
        return redirect(reverse("notices", query=request.GET))
