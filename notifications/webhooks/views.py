"""The pages for endpoints and their deliveries."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from uuid import UUID

import orjson
from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse, reverse_lazy

from notifications.core.action_views import ActionView, ButtonView
from notifications.core.lists import ListView
from notifications.core.permissions import Permission, requires
from notifications.webhooks import credentials, feed, selectors, services
from notifications.webhooks.filters import DeliveryFilter
from notifications.webhooks.forms import EditForm, EnableForm, EndpointForm, ReplayForm, RotateForm
from notifications.webhooks.models import Delivery, Endpoint


def show_secret(request: HttpRequest, heading: str, secret: str, back: str) -> HttpResponse:
    return render(request, "webhooks/secret.html", {"heading": heading, "secret": secret, "back": back})


@requires(Permission.VIEW_CASES)
def endpoints(request: HttpRequest) -> HttpResponse:
    rows = selectors.summaries(list(Endpoint.objects.order_by("id")))
    return render(request, "webhooks/endpoints.html", {"rows": rows, "days": feed.RETENTION.days})


class EndpointView(ListView):
    """An endpoint, with the log of its deliveries."""

    permission = Permission.VIEW_CASES
    filterset_class = DeliveryFilter
    template_name = "webhooks/endpoint.html"

    @cached_property
    def endpoint(self) -> Endpoint:
        return get_object_or_404(Endpoint, pk=self.kwargs["pk"])

    def get_queryset(self) -> QuerySet[Delivery]:
        return Delivery.objects.filter(endpoint_id=self.endpoint.id)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        [summary] = selectors.summaries([self.endpoint])
        return super().get_context_data(
            endpoint=self.endpoint, summary=summary, days=feed.RETENTION.days, **kwargs
        )


@requires(Permission.VIEW_CASES)
def delivery(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = get_object_or_404(Delivery, pk=pk)
    endpoint, payload = get_object_or_404(Endpoint, pk=found.endpoint_id), selectors.payload_of(found)
    context = {
        "delivery": found,
        "endpoint": endpoint,
        "payload": payload,
        "body": orjson.dumps(payload, option=orjson.OPT_UTC_Z | orjson.OPT_INDENT_2).decode(),
        "tries": [(datetime.fromtimestamp(at, UTC), *rest) for at, *rest in reversed(found.tries)],
    }
    return render(request, "webhooks/delivery.html", context)


class AddEndpointView(ActionView):
    permission = Permission.ADMINISTER
    form_class = EndpointForm
    heading, verb, back = "Add an endpoint", "Add endpoint", "webhooks"

    def act(self, form: EndpointForm) -> HttpResponse:
        endpoint, secret = services.add(**form.cleaned_data, by=self.actor)
        return show_secret(self.request, "Endpoint added", secret, reverse("webhook", args=[endpoint.id]))


class _EndpointAction(ActionView):
    permission = Permission.ADMINISTER
    model = Endpoint
    back = "webhook"


class EditEndpointView(_EndpointAction):
    form_class = EditForm
    heading, verb, success_message = "Edit “{object.name}”", "Save", "Saved."

    def get_initial(self) -> dict[str, Any]:
        return {"name": self.object.name, "types": self.object.types}

    def get_state(self) -> object:
        # Not under the field's name, since the form never shows the saved address.
        return self.get_initial() | {"address": credentials.read_or_empty(self.object.id).get("url")}

    def act(self, form: EditForm) -> None:
        services.edit(self.object.id, **form.cleaned_data, by=self.actor)


class DisableEndpointView(_EndpointAction):
    heading, verb, success_message = "Disable “{object.name}”?", "Disable", "The endpoint is disabled."
    consequence = f"Posts stop within a few seconds. Its events wait for up to {feed.RETENTION.days} days."

    def get_obstacle(self) -> str:
        # Disabling one that answered 410 ends its alert.
        return "It is already disabled." if self.object.disabled_at and not self.object.gone else ""

    def act(self, form: forms.Form) -> None:
        services.disable(self.object.id, by=self.actor)


class EnableEndpointView(_EndpointAction):
    form_class = EnableForm
    heading, verb, success_message = "Enable “{object.name}”?", "Enable", "The endpoint is enabled."
    consequence = "It goes on from where it stopped, so it gets what has happened since."

    def get_obstacle(self) -> str:
        return "" if self.object.disabled_at else "It is already enabled."

    def get_state(self) -> object:
        return self.object.disabled_at

    def act(self, form: EnableForm) -> None:
        services.enable(self.object.id, **form.cleaned_data, by=self.actor)


class RemoveEndpointView(_EndpointAction):
    heading, verb, kind = "Remove “{object.name}”?", "Remove", "danger"
    consequence = "It gets no further event, and its secret and its log are gone for good."
    success_message, success_url = "The endpoint is removed.", reverse_lazy("webhooks")

    def act(self, form: forms.Form) -> None:
        services.remove(self.object.id, by=self.actor)


class RotateSecretView(_EndpointAction):
    form_class = RotateForm
    heading, verb = "Rotate the secret of “{object.name}”?", "Rotate"
    consequence = "Requests are signed with both the new secret and the present one for a day."

    def get_state(self) -> object:
        return credentials.read_or_empty(self.object.id).get("secret")

    def act(self, form: RotateForm) -> HttpResponse:
        secret = services.rotate_secret(
            self.object.id, overlap=not form.cleaned_data["leaked"], by=self.actor
        )
        return show_secret(self.request, "Secret rotated", secret, self.get_back_url())


class ReplayPeriodView(_EndpointAction):
    form_class = ReplayForm
    heading, verb, success_message = "Replay events to “{object.name}”", "Replay", "The replay has begun."
    consequence = (
        f"Events of the last {feed.RETENTION.days} days can be sent again, also from before the"
        " endpoint was added. Each keeps its id, and new events do not wait for them."
    )

    def act(self, form: ReplayForm) -> None:
        services.replay_range(self.object.id, **form.cleaned_data, by=self.actor)


class StopReplayView(ButtonView, _EndpointAction):
    success_message = "The replay is stopped."

    def get_obstacle(self) -> str:
        return "" if self.object.replaying else "The replay has already ended."

    def get_state(self) -> object:
        return self.object.replay_through

    def act(self, form: forms.Form) -> None:
        services.stop_replay(self.object.id, by=self.actor)


class SendTestView(ButtonView, _EndpointAction):
    def act(self, form: forms.Form) -> None:
        result = services.send_test(self.object, by=self.actor)
        if result.ok:
            messages.success(self.request, f"The test was delivered. {result.remark}")
        else:
            messages.error(self.request, f"The test was not delivered. {result.remark}")


class ReplayDeliveryView(ButtonView):
    permission = Permission.ADMINISTER
    model = Delivery
    back, success_message = "webhook-delivery", "It will be sent again in a moment."

    def get_state(self) -> object:
        # A replay begins a new run of tries. The worker's own retries leave this as it is.
        return self.object.began_at

    def act(self, form: forms.Form) -> None:
        services.replay(self.object, by=self.actor)
