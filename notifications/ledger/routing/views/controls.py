"""Pausing, resuming, routing and a provider's settings. Each is confirmed on a page that names its effect."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.content.models import Template
from notifications.core.forms import ReasonForm, posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.ledger import provider_registry
from notifications.ledger.routing import pauses, snapshot
from notifications.ledger.routing import routes as routing_routes
from notifications.ledger.routing.forms import AdjustForm, ResumeProviderForm, RouteForm
from notifications.ledger.routing.models import Control, Route
from notifications.ledger.sending import throttles


def control_or_404(name: str) -> Control:
    if name not in provider_registry.providers():
        raise Http404
    return Control.objects.filter(provider=name).first() or Control(provider=name)


def confirm(
    request: HttpRequest,
    form: forms.Form,
    heading: str,
    verb: str,
    page: str = "console/confirm.html",
    **more: Any,
) -> HttpResponse:
    context = {"form": form, "heading": heading, "verb": verb, "back": reverse("sending"), **more}
    return render(request, page, context)


def done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("sending")


def _subject(name: str, key: str) -> str | Template:
    return control_or_404(name).provider if name else get_object_or_404(Template, key=key)


def _called(subject: str | Template) -> str:
    return subject if isinstance(subject, str) else subject.name


def _effect_of_pausing(provider: str) -> str:
    now = snapshot.read()
    now.carriers[provider].paused = True
    heir = now.heir(provider)
    fate = f"go through “{heir}”, unless a route forbids it" if heir else "wait, and use up no retries"
    return f"Notices that it has not been given {fate}. What it already has is still checked."


@requires(Permission.PAUSE_SENDING)
def pause(request: HttpRequest, name: str = "", key: str = "") -> HttpResponse:
    subject = _subject(name, key)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            pauses.pause(subject, reason=form.cleaned_data["reason"], by=signed_in(request).actor)
            return done(request, f"“{_called(subject)}” is paused.")
    effect = (
        _effect_of_pausing(name) if name else "Its notices are still accepted, and wait on every channel."
    )
    consequence = (
        f"{effect} A waiting notice still expires, and opens a review case after 24 hours."
        " Only a person ends this pause."
    )
    verb = "Pause provider" if name else "Pause template"
    return confirm(
        request, form, f"Pause “{_called(subject)}”?", verb, consequence=consequence, kind="danger"
    )


@requires(Permission.PAUSE_SENDING)
def resume(request: HttpRequest, name: str = "", key: str = "") -> HttpResponse:
    subject = _subject(name, key)
    form = (
        ResumeProviderForm(posted(request), initial={"pace": control_or_404(name).pace})
        if name
        else ReasonForm(posted(request))
    )
    if form.is_valid():
        with refusals_shown_on(form):
            unknowns = pauses.resume(subject, **form.cleaned_data, by=signed_in(request).actor)
            checked = f" {unknowns:,} unknown{pluralize(unknowns, ' is,s are')} being checked again."
            return done(request, f"“{_called(subject)}” has resumed.{checked if unknowns else ''}")
    consequence = (
        "Waiting notices are sent, the urgent ones first. None that has expired or been cancelled is."
    )
    if name:
        consequence += " Every open unknown is checked again. If the trouble goes on, it pauses itself again."
    is_paused = any((each.provider, each.subject) == (name, name or key) for each in throttles.stoppages())
    return confirm(
        request,
        form,
        f"Resume “{_called(subject)}”?",
        "Resume sending",
        consequence=consequence,
        obstacle="" if is_paused else "It is not paused.",
    )


@requires(Permission.ADMINISTER)
def adjust(request: HttpRequest, name: str) -> HttpResponse:
    control = control_or_404(name)
    form = AdjustForm(posted(request), initial={"pace": control.pace, "takes_over": control.takes_over})
    if form.is_valid():
        routing_routes.adjust(name, **form.cleaned_data, by=signed_in(request).actor)
        return done(request, f"The settings of “{name}” are saved.")
    return confirm(request, form, f"Settings of “{name}”", "Save settings")


@requires(Permission.ADMINISTER)
def route(request: HttpRequest, key: str) -> HttpResponse:
    template = get_object_or_404(Template, key=key)
    routes = Route.objects.filter(template=template)
    initial = {each.channel: each.provider for each in routes} | {"only": any(each.only for each in routes)}
    form = RouteForm(posted(request), initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        with refusals_shown_on(form):
            providers = {channel: given[channel] for channel in form.channels}
            by = signed_in(request).actor
            routing_routes.route(template, providers, only=given["only"], reason=given["reason"], by=by)
            return done(request, f"The route of “{template.name}” is saved.")
    return confirm(
        request,
        form,
        f"Route “{template.name}”",
        "Save route",
        consequence="Waiting and new notices go this way. An unknown stays with the provider that may have it."
        " The wording and its approval are unchanged.",
        obstacle="" if form.channels else "No provider is set up. Add one to providers.toml.",
    )
