"""Adding and lifting, one at a time or many."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.console.access import Permission, requires
from notifications.console.forms import ReasonForm, posted, refusals_shown_on
from notifications.console.words import REASONS
from notifications.foundation.ids import parse_id
from notifications.foundation.terms import Reason
from notifications.suppression import manual, reading, services
from notifications.suppression.models import Suppression
from notifications.suppression.pages.forms import AddForm, Filters, LiftAddressesForm, LiftMatchingForm

MOST_LIFTED_WHILE_WAITING = 1000
_CONSEQUENCE = (
    "After a lift, new notices are sent again; earlier ones are not resent by themselves. "
    + services.PROVIDER_MAY_STILL_BLOCK
)


def _counted(number: int) -> str:
    return f"{number:,} suppression{'' if number == 1 else 's'}"


@requires(Permission.CHANGE_SUPPRESSIONS)
def add(request: HttpRequest) -> HttpResponse:
    form = AddForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            new = manual.add_all(**form.cleaned_data, by=signed_in(request).actor)
            known = len(form.cleaned_data["addresses"]) - new
            messages.success(
                request, f"Added {_counted(new)}." + f" Already suppressed: {known:,}." * bool(known)
            )
            return redirect("suppressions")
    context = {
        "form": form,
        "heading": "Add suppressions",
        "consequence": "Notices to these addresses stop at once, those already queued included.",
        "verb": "Suppress",
        "back": reverse("suppressions"),
    }
    return render(request, "console/confirm.html", context)


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift(request: HttpRequest, pk: UUID) -> HttpResponse:
    item = get_object_or_404(Suppression, pk=pk)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            services.lift([pk], note=form.cleaned_data["reason"], by=signed_in(request).actor)
            messages.success(request, f"Lifted the suppression. {services.PROVIDER_MAY_STILL_BLOCK}")
            return redirect("suppression", pk)
    context = {
        "form": form,
        "heading": "Lift this suppression?",
        "consequence": f"It was added because {REASONS[item.reason]}. {_CONSEQUENCE}",
        "obstacle": "This has already been lifted." if item.lifted_at else "",
        "verb": "Lift suppression",
        "back": reverse("suppression", args=[pk]),
    }
    return render(request, "console/confirm.html", context)


def _preview(
    request: HttpRequest, form: forms.Form, rows: QuerySet[Suppression], **more: Any
) -> HttpResponse:
    counts = dict(rows.values_list("reason").annotate(Count("id")).order_by("reason"))
    total = sum(counts.values())
    context = {
        "form": form,
        "heading": f"Lift {_counted(total)}?" if total else "Lift suppressions",
        "consequence": _CONSEQUENCE,
        "counts": [(reason, f"{number:,}") for reason, number in counts.items()],
        "overrules_a_wish": Reason.OPT_OUT in counts or Reason.COMPLAINT in counts,
        "obstacle": "" if total else "No active suppression is selected.",
        "verb": f"Lift {_counted(total)}",
        "kind": "danger",
        "back": reverse("suppressions"),
    }
    return render(request, "suppression/lift.html", context | more)


def _lift_now(request: HttpRequest, ids: list[UUID], note: str) -> HttpResponse:
    lifted = services.lift_active(ids, note=note, by=signed_in(request).actor)
    messages.success(request, f"Lifted {_counted(len(lifted))}. {manual.AFTER_LIFTING_MANY}")
    return redirect("suppressions")


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift_selected(request: HttpRequest) -> HttpResponse:
    ids = [key for text in request.GET.getlist("id") if (key := parse_id(text))]
    form = ReasonForm(posted(request))
    if form.is_valid():
        return _lift_now(request, ids, form.cleaned_data["reason"])
    return _preview(request, form, reading.matching().filter(id__in=ids))


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift_matching(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    if not filters.is_valid() or filters.cleaned_data["state"] == "lifted":
        return redirect(reverse("suppressions", query=request.GET))
    chosen = filters.cleaned_data
    newest = (
        parse_id(request.POST.get("newest", "")) or Suppression.objects.values_list("id", flat=True).last()
    )
    form = LiftMatchingForm(posted(request), initial={"newest": newest})
    rows = manual.liftable(chosen, newest) if newest else Suppression.objects.none()
    if not form.is_valid():
        return _preview(request, form, rows, back=reverse("suppressions", query=request.GET))
    note = form.cleaned_data["reason"]
    ids = list(rows.values_list("id", flat=True)[: MOST_LIFTED_WHILE_WAITING + 1])
    if len(ids) <= MOST_LIFTED_WHILE_WAITING:
        return _lift_now(request, ids, note)
    return redirect(
        "job", manual.start_lift(chosen, form.cleaned_data["newest"], note=note, by=signed_in(request)).id
    )


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift_addresses(request: HttpRequest) -> HttpResponse:
    form = LiftAddressesForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            ids = sorted(manual.active_ids(form.cleaned_data["addresses"], form.cleaned_data["reason"]))
            digest = sha256(b"".join(key.bytes for key in ids)).hexdigest()
            if not ids:
                form.add_error("addresses", "No active suppression matches these addresses.")
            elif form.cleaned_data["previewed"] == digest:
                return _lift_now(request, ids, form.cleaned_data["note"])
            else:
                again = LiftAddressesForm(initial={**request.POST.dict(), "previewed": digest})
                return _preview(request, again, Suppression.objects.filter(id__in=ids))
    return _preview(request, form, Suppression.objects.none(), obstacle="", verb="Preview", kind="primary")
