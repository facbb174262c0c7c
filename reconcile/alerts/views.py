"""The pages for alerts and for the destinations that they are sent to."""

from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from notifications.core import clock
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.lists import ListView
from notifications.core.permissions import Permission, requires
from notifications.ledger.stats import tallies
from notifications.webhooks import credentials
from notifications.webhooks.views import show_secret
from reconcile.alerts import destinations, selectors
from reconcile.alerts.filters import AlertFilter
from reconcile.alerts.forms import MailForm, WebhookForm
from reconcile.alerts.kinds import Kind
from reconcile.alerts.models import Alert, Destination


class AlertListView(ListView):
    """The filters apply only to the alerts that have cleared. One that is still raised is never hidden."""

    permission = Permission.VIEW_CASES
    filterset_class = AlertFilter
    template_name = "alerts/alerts.html"

    def get_queryset(self) -> QuerySet[Alert]:
        return Alert.objects.exclude(cleared_at=None).exclude(kind=Kind.TEST)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        tallies.fold()
        return super().get_context_data(
            alerts=selectors.alerts_now(clock.now()), destinations=selectors.destination_summaries(), **kwargs
        )


@requires(Permission.VIEW_CASES)
def alert(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = get_object_or_404(Alert, pk=pk)
    if found.cleared_at is None:
        tallies.fold()
        found = next((each for each in selectors.alerts_now(clock.now()) if each.id == pk), found)
    return render(request, "alerts/alert.html", {"alert": found, "rows": selectors.deliveries_of(found)})


class _DestinationAction(ActionView):
    permission = Permission.ADMINISTER
    back = "alerts"


class AddWebhookView(_DestinationAction):
    form_class = WebhookForm
    heading, verb = "Send alerts to a webhook", "Add webhook"

    def act(self, form: WebhookForm) -> HttpResponse:
        secret = destinations.add_webhook(**form.cleaned_data, by=self.actor)
        return show_secret(self.request, "Webhook added", secret, self.get_back_url())


class AddMailView(_DestinationAction):
    form_class = MailForm
    heading, verb, success_message = "Send alerts by email", "Add address", "Alerts now go to that address."
    consequence = (
        "Alert mail never goes through a paused provider. With only one mail provider it waits while that one"
        " is paused, so add a webhook or a second provider too."
    )

    def act(self, form: MailForm) -> None:
        destinations.add_mail(**form.cleaned_data, by=self.actor)


class RotateSecretView(_DestinationAction):
    heading, verb = "Rotate the webhook's secret?", "Rotate"
    consequence = (
        "Requests are signed with both the new secret and the present one for a day, then with the new alone."
    )

    def get_object(self) -> Destination:
        return get_object_or_404(Destination, pk=self.kwargs["pk"], route=Destination.Route.WEBHOOK)

    def get_state(self) -> object:
        return credentials.read_or_empty(self.object.id).get("secret")

    def act(self, form: forms.Form) -> HttpResponse:
        secret = destinations.rotate_secret(self.object, by=self.actor)
        return show_secret(self.request, "Secret rotated", secret, self.get_back_url())


class SendTestView(ButtonView, _DestinationAction):
    model = Destination
    success_message = "A test is queued. Its result will appear under Latest message."

    def act(self, form: forms.Form) -> None:
        destinations.send_test(self.object, by=self.actor)


class RemoveDestinationView(_DestinationAction):
    model = Destination
    heading, verb, kind = "Remove {view.name}?", "Remove", "danger"
    consequence = "It gets no further alert, and is not told when the present ones clear."

    @cached_property
    def name(self) -> str:
        return credentials.names([self.object.id])[self.object.id]

    def act(self, form: forms.Form) -> None:
        # Read first, since the name is destroyed with the address.
        message = f"Alerts no longer go to {self.name}."
        destinations.remove(self.object, by=self.actor)
        messages.success(self.request, message)
