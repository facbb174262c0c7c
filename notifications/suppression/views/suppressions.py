"""Finding suppressions, reading one's history, and the export."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core.addresses import forms_of, mask, recipient_key
from notifications.core.audit.models import AuditEvent
from notifications.core.downloads import download
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.suppression import selectors
from notifications.suppression.forms import Filters
from notifications.suppression.models import Kind, Suppression


def _masked(address: str | None) -> str:
    return mask(address) if address else "Erased"


@requires(Permission.VIEW_SUPPRESSIONS)
def suppressions(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    matching = (
        selectors.matching(**filters.cleaned_data) if filters.is_valid() else Suppression.objects.none()
    )
    page = page_of(matching, request)
    in_force = selectors.active().filter(recipient_key__in=[row.recipient_key for row in page.rows])
    grounds = Counter(in_force.values_list("recipient_key", flat=True))
    context = {
        "filters": filters,
        "page": page,
        "rows": [
            (row, _masked(address), grounds[row.recipient_key] - (not row.lifted_at))
            for row, address in selectors.with_addresses(page.rows)
        ],
        "any_active": any(not row.lifted_at for row in page.rows),
    }
    return render(request, "suppression/list.html", context)


@requires(Permission.VIEW_SUPPRESSIONS)
def imported(request: HttpRequest, pk: UUID) -> HttpResponse:
    return redirect(reverse("suppressions", query={"import_id": pk.hex, "state": "all"}))


@requires(Permission.REVEAL)
@require_POST
def export(request: HttpRequest) -> HttpResponseBase:
    filters = Filters(request.GET)
    if not filters.is_valid():
        return redirect(reverse("suppressions", query=request.GET))
    return download(selectors.export(filters.cleaned_data, by=signed_in(request).actor), "suppressions.csv")


def _history(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    events = [{"at": item["created_at"], "item": item} for item in items]
    events += [
        {"at": item["lifted_at"], "item": item, "is_lift": True} for item in items if item["lifted_at"]
    ]
    return sorted(events, key=lambda event: event["at"])


def _show(request: HttpRequest, row: Suppression, *, revealed: bool) -> HttpResponse:
    [item] = selectors.disclose([row], by=signed_in(request).actor) if revealed else selectors.describe([row])
    keys = {row.recipient_key, *map(recipient_key, forms_of(item["address"] or ""))}
    rows = list(Suppression.objects.filter(recipient_key__in=keys).exclude(pk=row.pk).order_by("id"))
    others = selectors.describe(rows)
    for each, other in zip(others, rows, strict=True):
        each["other_form"] = other.recipient_key != row.recipient_key
    started = (
        AuditEvent.objects.filter(object_id=str(row.import_id)).order_by("id").first()
        if row.import_id
        else None
    )
    context = {
        "item": item,
        "address": item["address"] if revealed and item["address"] else _masked(item["address"]),
        "revealed": revealed,
        "recipient_key": row.recipient_key,
        "history": _history([item, *others]),
        "kind": Kind(row.kind).label,
        "others_active": [other for other in rows if not other.lifted_at],
        "read_as": started.detail.get("read_as") if started else "",
    }
    return render(request, "suppression/detail.html", context)


@requires(Permission.VIEW_SUPPRESSIONS)
def suppression(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _show(request, get_object_or_404(Suppression, pk=pk), revealed=False)


@requires(Permission.REVEAL)
@require_POST
def reveal(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _show(request, get_object_or_404(Suppression, pk=pk), revealed=True)
