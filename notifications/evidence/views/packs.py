from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core import clock
from notifications.core.downloads import download
from notifications.core.forms import refusals_as_messages
from notifications.core.permissions import Permission, requires
from notifications.evidence.packs import builder
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.models import Notice


@requires(Permission.REVEAL)
@require_POST
def for_notice(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    get_object_or_404(Notice, pk=pk)
    return download(
        builder.export(Notice.objects.filter(pk=pk), by=signed_in(request).actor), f"evidence-{pk}.zip"
    )


@requires(Permission.REVEAL)
@require_POST
def for_filter(request: HttpRequest) -> HttpResponseBase:
    """Whatever the list of notices shows under the same query, a recipient's search included."""
    with refusals_as_messages(request):
        return download(
            builder.export(NoticeFilter(request.GET).notices(), by=signed_in(request).actor),
            f"evidence-{clock.now():%Y-%m-%d-%H%M%S}.zip",
        )
    return redirect(reverse("notices", query=request.GET))
