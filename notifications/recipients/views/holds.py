from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.forms import ReasonForm, posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.evidence.models import Hold
from notifications.recipients import holds


class HoldForm(ReasonForm):
    scope = forms.ChoiceField(label="What to hold", choices=Hold.Scope, widget=forms.RadioSelect)
    target = forms.CharField(
        label="Which one",
        required=False,
        max_length=400,
        help_text="The recipient's address or number, the notice's id, or the template's key.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    field_order = ["scope", "target"]


@requires(Permission.VIEW_AUDIT)
def listing(request: HttpRequest) -> HttpResponse:
    released = "released" in request.GET
    page = page_of(Hold.objects.filter(released_at__isnull=not released), request)
    reasons = read_ciphertexts(hold.event_id for hold in page.rows)
    rows = [(hold, reasons.get(hold.event_id, b"(erased)").decode()) for hold in page.rows]
    return render(request, "recipients/holds.html", {"page": page, "rows": rows, "released": released})


def _confirm(
    request: HttpRequest, form: forms.Form, verb: str, consequence: str, **more: str
) -> HttpResponse:
    context = {
        "heading": verb,
        "verb": verb,
        "consequence": consequence,
        "form": form,
        "back": reverse("holds"),
    }
    return render(request, "console/confirm.html", context | more)


@requires(Permission.ADMINISTER)
def place(request: HttpRequest) -> HttpResponse:
    form = HoldForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            given = form.cleaned_data
            holds.place(given["scope"], given["target"], reason=given["reason"], by=signed_in(request).actor)
            messages.success(request, "The hold is in force.")
            return redirect("holds")
    return _confirm(
        request,
        form,
        "Place a legal hold",
        "Nothing that it covers is purged or erased until it is released.",
    )


@requires(Permission.ADMINISTER)
def release(request: HttpRequest, pk: UUID) -> HttpResponse:
    hold, form = get_object_or_404(Hold, pk=pk), ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            holds.release(pk, reason=form.cleaned_data["reason"], by=signed_in(request).actor)
            messages.success(request, "The hold was released.")
            return redirect("holds")
    consequence = (
        f"This hold is on {hold.get_scope_display().lower()}. Whatever it has kept past its retention period is"
        " purged within minutes, unless another hold covers it."
    )
    obstacle = "This hold has already been released." if hold.released_at else ""
    return _confirm(request, form, "Release the hold", consequence, kind="danger", obstacle=obstacle)
