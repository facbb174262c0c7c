from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.accounts.models import Instance
from notifications.audit import services as audit
from notifications.console.access import Permission, requires
from notifications.console.forms import ReasonForm, choice_filter, posted, refusals_shown_on
from notifications.console.navigation import Item
from notifications.console.paging import page_of
from notifications.console.words import CHANNELS, REASONS
from notifications.recipients.addresses import mask, normalise_any, recipient_key
from notifications.suppression import reading, services
from notifications.suppression.models import Suppression
from notifications.vault.lockers import read_ciphertexts


class Filters(forms.Form):
    state = choice_filter("State", [("lifted", "Lifted"), ("all", "Active or lifted")], "Active")
    channel = choice_filter("Channel", CHANNELS.items())
    reason = choice_filter(
        "Reason", [(r.value, REASONS[r].capitalize()) for r in services.SUPPRESSING_REASONS]
    )
    recipient = forms.UUIDField(required=False, widget=forms.HiddenInput)


class SearchForm(forms.Form):
    address = forms.CharField(
        label="Email address or phone number", widget=forms.SearchInput({"autocomplete": "off"})
    )


@requires(Permission.VIEW_SUPPRESSIONS)
def suppressions(request: HttpRequest) -> HttpResponse:
    search = SearchForm(posted(request))
    if search.is_valid():
        with refusals_shown_on(search):
            country = Instance.current().default_country
            _, address = normalise_any(search.cleaned_data["address"], country, field="address")
            return redirect(
                reverse("suppressions", query={"recipient": recipient_key(address).hex, "state": "all"})
            )
    filters = Filters(request.GET)
    matching = Suppression.objects.none()
    if filters.is_valid():
        chosen = dict(filters.cleaned_data)
        recipient = chosen.pop("recipient")
        matching = reading.matching(**chosen).filter(**({"recipient_key": recipient} if recipient else {}))
    page = page_of(matching, request)
    rows = [
        (row, mask(address) if address else "Erased") for row, address in reading.with_addresses(page.rows)
    ]
    return render(
        request, "suppression/list.html", {"form": search, "filters": filters, "page": page, "rows": rows}
    )


def _show(request: HttpRequest, item: Suppression, *, revealed: bool) -> HttpResponse:
    [(_, address)] = reading.with_addresses([item])
    notes = read_ciphertexts([item.lift_note_id] if item.lift_note_id else [])
    context = {
        "item": item,
        "address": (address if revealed else mask(address)) if address else "Erased",
        "revealed": revealed,
        "note": b"".join(notes.values()).decode(),
    }
    return render(request, "suppression/detail.html", context)


@requires(Permission.VIEW_SUPPRESSIONS)
def suppression(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _show(request, get_object_or_404(Suppression, pk=pk), revealed=False)


@requires(Permission.REVEAL)
@require_POST
def reveal(request: HttpRequest, pk: UUID) -> HttpResponse:
    item = get_object_or_404(Suppression, pk=pk)
    audit.record(signed_in(request).actor, [audit.Entry("suppression.revealed", "suppression", pk)])
    return _show(request, item, revealed=True)


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift(request: HttpRequest, pk: UUID) -> HttpResponse:
    item = get_object_or_404(Suppression, pk=pk)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            services.lift([pk], note=form.cleaned_data["reason"], by=signed_in(request).actor)
            messages.success(request, "Lifted the suppression.")
            return redirect("suppression", pk)
    context = {
        "form": form,
        "heading": "Lift this suppression?",
        "consequence": f"It was added because {REASONS[item.reason]}. Once it is lifted, new notices go to this"
        " address again; earlier ones are not resent. The provider may still block it on a list of its own.",
        "verb": "Lift suppression",
        "back": reverse("suppression", args=[pk]),
    }
    return render(request, "console/confirm.html", context)


urlpatterns = [
    path("suppressions/", suppressions, name="suppressions"),
    path("suppressions/<uuid:pk>/", suppression, name="suppression"),
    path("suppressions/<uuid:pk>/reveal/", reveal, name="reveal-suppression"),
    path("suppressions/<uuid:pk>/lift/", lift, name="lift-suppression"),
]
navigation = [Item("Operations", "Suppressions", "suppressions")]
