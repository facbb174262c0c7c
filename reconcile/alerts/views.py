from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core import clock
from notifications.core.forms import DatedFilter, choice_filter, posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger.stats import tallies
from reconcile.alerts import destinations, selectors
from reconcile.alerts.kinds import DESCRIPTIONS, Kind
from reconcile.alerts.models import Alert, Destination


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Webhook address",
        max_length=2000,
        help_text="It gets a signed JSON POST when an alert is raised, and another when it clears.",
        error_messages={"required": "Give the webhook's address."},
    )


class MailForm(forms.Form):
    to = forms.CharField(
        label="Send to", max_length=400, error_messages={"required": "Give an email address."}
    )
    sender = forms.CharField(
        label="Send from",
        max_length=400,
        help_text="An address that your mail providers may send from.",
        error_messages={"required": "Give the address to send from."},
    )


class Filters(DatedFilter):
    """For those that have cleared. One that is still raised is never hidden."""

    kind = choice_filter("Alert", [(kind, DESCRIPTIONS[kind].name) for kind in Kind if kind != Kind.TEST])

    field_order = ["kind"]

    def cleared(self) -> QuerySet[Alert]:
        if not self.is_valid():
            return Alert.objects.none()
        found, kind = (
            Alert.objects.exclude(cleared_at=None).exclude(kind=Kind.TEST),
            self.cleaned_data["kind"],
        )
        return self.within_dates(found.filter(kind=kind) if kind else found)


def _ask(request: HttpRequest, form: forms.Form, heading: str, verb: str, **more: Any) -> HttpResponse:
    context = {"form": form, "heading": heading, "verb": verb, "back": reverse("alerts"), **more}
    return render(request, "console/confirm.html", context)


def _show_secret(request: HttpRequest, heading: str, secret: str) -> HttpResponse:
    return render(
        request, "events/secret.html", {"heading": heading, "secret": secret, "back": reverse("alerts")}
    )


@requires(Permission.VIEW_CASES)
def alerts(request: HttpRequest) -> HttpResponse:
    tallies.fold()
    filters = Filters(request.GET)
    context = {
        "filters": filters,
        "alerts": selectors.alerts_now(clock.now()),
        "destinations": destinations.listed(),
        "page": page_of(filters.cleared(), request),
    }
    return render(request, "alerts/alerts.html", context)


@requires(Permission.VIEW_CASES)
def alert(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = get_object_or_404(Alert, pk=pk)
    dispatches = list(found.dispatch_set.select_related("destination").order_by("id"))
    names = destinations.names([dispatch.destination for dispatch in dispatches])
    return render(
        request, "alerts/alert.html", {"alert": found, "rows": list(zip(dispatches, names, strict=True))}
    )


@requires(Permission.ADMINISTER)
def add_webhook(request: HttpRequest) -> HttpResponse:
    form = WebhookForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            secret = destinations.add_webhook(**form.cleaned_data, by=signed_in(request).actor)
            return _show_secret(request, "Webhook added", secret)
    return _ask(request, form, "Send alerts to a webhook", "Add webhook")


@requires(Permission.ADMINISTER)
def rotate_secret(request: HttpRequest, pk: UUID) -> HttpResponse:
    destination = get_object_or_404(Destination, pk=pk, route=Destination.Route.WEBHOOK)
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            secret = destinations.rotate_secret(destination, by=signed_in(request).actor)
            return _show_secret(request, "Secret rotated", secret)
    consequence = (
        "Requests are signed with both the new secret and the present one for a day, then with the new alone."
    )
    return _ask(request, form, "Rotate the webhook's secret?", "Rotate", consequence=consequence)


@requires(Permission.ADMINISTER)
def add_mail(request: HttpRequest) -> HttpResponse:
    form = MailForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            destinations.add_mail(**form.cleaned_data, by=signed_in(request).actor)
            messages.success(request, "Alerts now go to that address.")
            return redirect("alerts")
    consequence = (
        "Alert mail never goes through a paused provider. With only one mail provider it waits while that one"
        " is paused, so add a webhook or a second provider too."
    )
    return _ask(request, form, "Send alerts by email", "Add address", consequence=consequence)


@requires(Permission.ADMINISTER)
@require_POST
def send_test(request: HttpRequest, pk: UUID) -> HttpResponse:
    destinations.send_test(get_object_or_404(Destination, pk=pk), by=signed_in(request).actor)
    messages.success(request, "A test is queued. Its result will appear under Latest message.")
    return redirect("alerts")


@requires(Permission.ADMINISTER)
def remove(request: HttpRequest, pk: UUID) -> HttpResponse:
    destination, form = get_object_or_404(Destination, pk=pk), forms.Form(posted(request))
    [name] = destinations.names([destination])
    if form.is_valid():
        destinations.remove(destination, by=signed_in(request).actor)
        messages.success(request, f"Alerts no longer go to {name}.")
        return redirect("alerts")
    consequence = "It gets no further alert, and is not told when the present ones clear."
    return _ask(request, form, f"Remove {name}?", "Remove", consequence=consequence, kind="danger")
