"""Adding and lifting, one at a time or many."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.ids import parse_id
from notifications.core.labels import REASONS
from notifications.core.permissions import Permission, requires
from notifications.suppression import manual, selectors, services
from notifications.suppression.forms import (
    AddForm,
    Filters,
    LiftAddressesForm,
    LiftForm,
    LiftMatchingForm,
    LiftOneForm,
)
from notifications.suppression.models import Suppression

MOST_LIFTED_WHILE_WAITING = 1000
_CONSEQUENCE = (
    "Once an address has no ground left, new notices are sent again; earlier ones are not resent by themselves. "
    + services.PROVIDER_MAY_STILL_BLOCK
)
_UNDOES = "This undoes what the import added, and nothing else. A corrected file can add its rows again."


def _counted(number: int) -> str:
    return f"{number:,} suppression{'' if number == 1 else 's'}"


@requires(Permission.CHANGE_SUPPRESSIONS)
def add(request: HttpRequest) -> HttpResponse:
    form = AddForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            new = manual.add_all(**form.cleaned_data, by=signed_in(request).actor)
            known = len(form.cleaned_data["addresses"]) - new
            already = f" Already suppressed, and your reason is kept as a further ground: {known:,}."
            messages.success(request, f"Added {_counted(new)}." + already * bool(known))
            return redirect("suppressions")
    context = {
        "form": form,
        "heading": "Add suppressions",
        "consequence": "Notices to these addresses stop at once, those already queued included.",
        "verb": "Suppress",
        "back": reverse("suppressions"),
    }
    return render(request, "console/confirm.html", context)


def _newest(request: HttpRequest) -> UUID:
    """The newest ground that the person can have seen."""
    seen = parse_id(request.POST.get("newest", ""))
    return seen or Suppression.objects.values_list("id", flat=True).last() or UUID(int=0)


def _report(request: HttpRequest, lifted: list[UUID], advice: str) -> None:
    if not lifted:
        messages.warning(request, "Nothing was lifted, because it had all been lifted already.")
        return
    number = selectors.count_suppressions(selectors.with_ids(lifted))
    messages.success(request, f"Lifted {_counted(number)}. {manual.still_suppressed(lifted)}{advice}")


def _lift(request: HttpRequest, rows: QuerySet[Suppression], note: str, *, undo: bool = False) -> list[UUID]:
    ids = list(rows.values_list("id", flat=True))
    return services.lift_active(ids, note=note, by=signed_in(request).actor, undo=undo)


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift(request: HttpRequest, pk: UUID) -> HttpResponse:
    item, newest = get_object_or_404(Suppression, pk=pk), _newest(request)
    chosen = manual.chosen_grounds([pk]).filter(id__lte=newest)
    others = selectors.left_by(chosen).filter(id__lte=newest)
    left = list(others.order_by("id"))
    form = (LiftOneForm if left else LiftForm)(posted(request), initial={"newest": newest})
    if form.is_valid() and not item.lifted_at:
        rows = chosen | others if form.cleaned_data.get("everything") else chosen
        _report(request, _lift(request, rows, form.cleaned_data["reason"]), services.PROVIDER_MAY_STILL_BLOCK)
        return redirect("suppression", pk)
    context = {
        "form": form,
        "heading": "Lift this suppression?",
        "consequence": f"It was added because {REASONS[item.reason]}. {_CONSEQUENCE}",
        "left": left,
        "obstacle": "This has already been lifted." if item.lifted_at else "",
        "verb": "Lift suppression",
        "back": reverse("suppression", args=[pk]),
    }
    return render(request, "suppression/lift.html", context)


def _preview(
    request: HttpRequest, form: forms.Form, rows: QuerySet[Suppression], *, undo: bool = False, **more: Any
) -> HttpResponse:
    """`rows` are the grounds that would be lifted."""
    counts = selectors.count_by_reason(rows)
    total = sum(counts.values())
    context = {
        "form": form,
        "heading": f"Lift {_counted(total)}?" if total else "Lift suppressions",
        "consequence": f"{_UNDOES} {_CONSEQUENCE}" if undo else _CONSEQUENCE,
        "counts": counts.items(),
        "undo": undo,
        "staying": selectors.count_addresses(selectors.left_by(rows)) if total else 0,
        "overrules_a_request": any(reason in counts for reason in services.RECIPIENT_REQUESTS),
        "obstacle": "" if total else "No active suppression is selected.",
        "verb": f"Lift {_counted(total)}",
        "kind": "danger",
        "back": reverse("suppressions"),
    }
    return render(request, "suppression/lift.html", context | more)


def _done(request: HttpRequest, lifted: list[UUID]) -> HttpResponse:
    _report(request, lifted, manual.AFTER_LIFTING_MANY)
    return redirect("suppressions")


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift_selected(request: HttpRequest) -> HttpResponse:
    ids, newest = [key for text in request.GET.getlist("id") if (key := parse_id(text))], _newest(request)
    rows = manual.chosen_grounds(ids).filter(id__lte=newest)
    # Chosen from an import's list, they undo that much of it.
    if import_id := parse_id(request.GET.get("import_id", "")):
        rows = rows.filter(import_id=import_id)
    form = LiftForm(posted(request), initial={"newest": newest})
    if not form.is_valid():
        is_undo = bool(import_id) or len(manual.undone_among(rows)) == rows.count() > 0
        return _preview(request, form, rows, undo=is_undo)
    note = form.cleaned_data["reason"]
    if import_id:
        return _done(request, _lift(request, rows, note, undo=True))
    return _done(request, manual.lift_chosen(rows, note=note, by=signed_in(request).actor))


@requires(Permission.CHANGE_SUPPRESSIONS)
def lift_matching(request: HttpRequest) -> HttpResponse:
    filters, back = Filters(request.GET), reverse("suppressions", query=request.GET)
    if not filters.is_valid() or filters.cleaned_data["state"] == "lifted":
        return redirect(back)
    chosen, newest, person = filters.cleaned_data, _newest(request), signed_in(request)
    form = LiftMatchingForm(posted(request), initial={"newest": newest})
    if not form.is_valid():
        grounds = manual.liftable_grounds(chosen, newest)
        return _preview(request, form, grounds, undo=bool(chosen["import_id"]), back=back)
    note, rows = form.cleaned_data["reason"], manual.liftable(chosen, newest)
    ids = list(rows.values_list("id", flat=True)[: MOST_LIFTED_WHILE_WAITING + 1])
    if len(ids) <= MOST_LIFTED_WHILE_WAITING:
        return _done(request, manual.lift_matches(ids, chosen, newest, note=note, by=person.actor))
    return redirect("job", manual.start_lift(chosen, newest, note=note, by=person).id)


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
                return _done(request, _lift(request, selectors.with_ids(ids), form.cleaned_data["note"]))
            else:
                again = LiftAddressesForm(initial={**request.POST.dict(), "previewed": digest})
                return _preview(request, again, selectors.with_ids(ids))
    return _preview(request, form, Suppression.objects.none(), obstacle="", verb="Preview", kind="primary")
