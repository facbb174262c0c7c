"""The list of suppressions, its export, adding to it, and one suppression's page."""

from collections import Counter
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.addresses import forms_of, mask, recipient_key
from notifications.core.audit.models import AuditEvent
from notifications.core.downloads import download
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, requires
from notifications.suppression import manual, selectors
from notifications.suppression.filters import SuppressionFilter
from notifications.suppression.forms import AddForm
from notifications.suppression.models import Kind, Suppression


def _masked(address: str | None) -> str:
    return mask(address) if address else "Erased"


class SuppressionListView(ListView):
    permission = Permission.VIEW_SUPPRESSIONS
    filterset_class = SuppressionFilter
    template_name = "suppression/list.html"

    def get_rows(self, page: Page) -> list[Any]:
        """Each with its masked address, and the number of other grounds that are in force for it."""
        in_force = selectors.active().filter(recipient_key__in=[row.recipient_key for row in page.rows])
        grounds = Counter(in_force.values_list("recipient_key", flat=True))
        return [
            (row, _masked(address), grounds[row.recipient_key] - (not row.lifted_at))
            for row, address in selectors.with_addresses(page.rows)
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        return context | {"any_active": any(not row.lifted_at for row in context["page"].rows)}


@requires(Permission.VIEW_SUPPRESSIONS)
def imported(request: HttpRequest, pk: UUID) -> HttpResponse:
    return redirect(reverse("suppressions", query={"import_id": pk.hex, "state": "all"}))


class ExportView(ButtonView):
    permission = Permission.REVEAL
    repeatable = True

    def get_back_url(self) -> str:
        return reverse("suppressions", query=self.request.GET)

    def act(self, form: forms.Form) -> HttpResponseBase:
        filters = SuppressionFilter(self.request.GET)
        filters.check()
        return download(selectors.export(filters.values, by=self.actor), "suppressions.csv")


class AddView(ActionView):
    permission = Permission.CHANGE_SUPPRESSIONS
    form_class = AddForm
    back = "suppressions"
    heading, verb = "Add suppressions", "Suppress"
    consequence = "Notices to these addresses stop at once, those already queued included."

    def act(self, form: AddForm) -> None:
        new = manual.add_all(**form.cleaned_data, by=self.actor)
        message = f"Added {new:,} suppression{pluralize(new)}."
        if known := len(form.cleaned_data["addresses"]) - new:
            message += f" Already suppressed, and your reason is kept as a further ground: {known:,}."
        messages.success(self.request, message)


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
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _show(request, get_object_or_404(Suppression, pk=pk), revealed=False)


class RevealView(ButtonView):
    permission = Permission.REVEAL
    model = Suppression
    back = "suppression"
    repeatable = True

    def act(self, form: forms.Form) -> HttpResponse:
        return _show(self.request, self.object, revealed=True)
