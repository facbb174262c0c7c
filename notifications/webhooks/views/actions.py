"""The pages on which an admin changes an endpoint, tests it, or has events sent again."""

from collections.abc import Callable
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core.forms import posted, refusals_as_messages, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.webhooks import feed, services
from notifications.webhooks.forms import EditForm, EnableForm, EndpointForm, ReplayForm, RotateForm
from notifications.webhooks.models import Delivery, Endpoint


def _ask(request: HttpRequest, form: forms.Form, back: str, **page: str) -> HttpResponse:
    return render(request, "console/confirm.html", {"form": form, "back": back, **page})


def _confirmed(
    request: HttpRequest,
    pk: UUID,
    form: forms.Form,
    service: Callable[..., None],
    *,
    heading: str,
    done: str,
    then: str = "",
    **page: str,
) -> HttpResponse:
    """Ask, and then call the service with the form's fields. `{}` in the heading stands for the name."""
    endpoint, back = get_object_or_404(Endpoint, pk=pk), reverse("webhook", args=[pk])
    if form.is_valid():
        with refusals_shown_on(form):
            service(pk, **form.cleaned_data, by=signed_in(request).actor)
            messages.success(request, done)
            return redirect(then or back)
    return _ask(request, form, back, heading=heading.format(f"“{endpoint.name}”"), **page)


def _show_secret(request: HttpRequest, heading: str, secret: str, pk: UUID) -> HttpResponse:
    context = {"heading": heading, "secret": secret, "back": reverse("webhook", args=[pk])}
    return render(request, "events/secret.html", context)


@requires(Permission.ADMINISTER)
def add(request: HttpRequest) -> HttpResponse:
    form = EndpointForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            endpoint, secret = services.add(**form.cleaned_data, by=signed_in(request).actor)
            return _show_secret(request, "Endpoint added", secret, endpoint.id)
    return _ask(request, form, reverse("webhooks"), heading="Add an endpoint", verb="Add endpoint")


@requires(Permission.ADMINISTER)
def edit(request: HttpRequest, pk: UUID) -> HttpResponse:
    present = get_object_or_404(Endpoint, pk=pk)
    form = EditForm(posted(request), initial={"name": present.name, "types": present.types})
    return _confirmed(request, pk, form, services.edit, heading="Edit {}", verb="Save", done="Saved.")


@requires(Permission.ADMINISTER)
def disable(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _confirmed(
        request,
        pk,
        forms.Form(posted(request)),
        services.disable,
        heading="Disable {}?",
        consequence=f"Posts stop within a few seconds. Its events wait for up to {feed.RETENTION.days} days.",
        verb="Disable",
        done="The endpoint is disabled.",
    )


@requires(Permission.ADMINISTER)
def enable(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _confirmed(
        request,
        pk,
        EnableForm(posted(request)),
        services.enable,
        heading="Enable {}?",
        consequence="It goes on from where it stopped, so it gets what has happened since.",
        verb="Enable",
        done="The endpoint is enabled.",
    )


@requires(Permission.ADMINISTER)
def remove(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _confirmed(
        request,
        pk,
        forms.Form(posted(request)),
        services.remove,
        heading="Remove {}?",
        consequence="It gets no further event, and its secret and its log are gone for good.",
        verb="Remove",
        kind="danger",
        done="The endpoint is removed.",
        then=reverse("webhooks"),
    )


@requires(Permission.ADMINISTER)
def replay_range(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _confirmed(
        request,
        pk,
        ReplayForm(posted(request)),
        services.replay_range,
        heading="Replay events to {}",
        consequence=f"Events of the last {feed.RETENTION.days} days can be sent again, also from before the"
        " endpoint was added. Each keeps its id, and new events do not wait for them.",
        verb="Replay",
        done="The replay has begun.",
    )


@requires(Permission.ADMINISTER)
def rotate_secret(request: HttpRequest, pk: UUID) -> HttpResponse:
    endpoint, form = get_object_or_404(Endpoint, pk=pk), RotateForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            overlap = not form.cleaned_data["leaked"]
            secret = services.rotate_secret(pk, overlap=overlap, by=signed_in(request).actor)
            return _show_secret(request, "Secret rotated", secret, pk)
    return _ask(
        request,
        form,
        reverse("webhook", args=[pk]),
        heading=f"Rotate the secret of “{endpoint.name}”?",
        consequence="Requests are signed with both the new secret and the present one for a day.",
        verb="Rotate",
    )


@requires(Permission.ADMINISTER)
@require_POST
def send_test(request: HttpRequest, pk: UUID) -> HttpResponse:
    with refusals_as_messages(request):
        result = services.send_test(get_object_or_404(Endpoint, pk=pk), by=signed_in(request).actor)
        if result.ok:
            messages.success(request, f"The test was delivered. {result.remark}")
        else:
            messages.error(request, f"The test was not delivered. {result.remark}")
    return redirect("webhook", pk)


@requires(Permission.ADMINISTER)
@require_POST
def stop_replay(request: HttpRequest, pk: UUID) -> HttpResponse:
    with refusals_as_messages(request):
        services.stop_replay(pk, by=signed_in(request).actor)
        messages.success(request, "The replay is stopped.")
    return redirect("webhook", pk)


@requires(Permission.ADMINISTER)
@require_POST
def replay(request: HttpRequest, pk: UUID) -> HttpResponse:
    with refusals_as_messages(request):
        services.replay(get_object_or_404(Delivery, pk=pk), by=signed_in(request).actor)
        messages.success(request, "It will be sent again in a moment.")
    return redirect("webhook-delivery", pk)
