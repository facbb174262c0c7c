"""The "Pauses and routes" page, and the actions on it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.content.models import Template
from notifications.core import downloads
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.enums import Channel
from notifications.core.forms import ReasonForm
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, has, requires
from notifications.ledger import provider_registry
from notifications.ledger.auto_suppression import SUPPRESSION
from notifications.ledger.models import Decision
from notifications.ledger.routing import observation_mode, pauses, services, snapshot
from notifications.ledger.routing.filters import KINDS, ShownFilter
from notifications.ledger.routing.forms import (
    EnforceForm,
    ProviderSettingsForm,
    ResumeProviderForm,
    RouteForm,
)
from notifications.ledger.routing.models import ProviderControl, Route, SendingPause
from notifications.ledger.routing.queues import waiting_since
from notifications.ledger.routing.snapshot import RoutingSnapshot
from notifications.ledger.rules.health import FAILURES_TO_PAUSE
from notifications.ledger.timeline import sentences

_PAST_PAUSES = 10


def _describe_pauses(in_force: Iterable[SendingPause]) -> list[dict[str, Any]]:
    in_force = list(in_force)
    notes = read_ciphertexts(key for each in in_force for key in (each.id, each.end_event_id) if key)
    return [
        {
            "pause": each,
            "began": sentences.describe_pause(each),
            "reason": notes.get(each.id, b"").decode(),
            "ended": sentences.describe_resumption(each),
            "end_reason": notes.get(each.end_event_id, b"").decode() if each.end_event_id else "",
        }
        for each in in_force
    ]


def _route_in_words(routing: RoutingSnapshot, template: Template, channel: str) -> str:
    name, only = routing.routes.get((template.pk, channel), ("", False))
    if not name:
        return ""
    if name not in provider_registry.providers():
        return f"{name}, which is no longer set up, so {'notices wait' if only else 'the default'}"
    return f"{name} only" if only else name


@requires(Permission.VIEW_CASES)
def overview(request: HttpRequest) -> HttpResponse:
    routing, in_force, controls = snapshot.read(), pauses.current(), ProviderControl.objects.in_bulk()
    waiting = waiting_since(routing)
    defaults = provider_registry.defaults(provider_registry.providers().values())
    paused_by_person = {each.provider for each in in_force if not each.automatic}
    providers = [
        {
            "provider": provider,
            "is_default": defaults[provider.channel] is provider,
            "provider_state": routing.provider_states[name],
            "control": controls.get(name),
            "paused_by_person": name in paused_by_person,
            "taken_over_by": routing.taken_over_by(name),
            "pace": routing.paces.get(name),
            "waiting_since": waiting.get(name),
        }
        for name, provider in provider_registry.providers().items()
    ]
    templates = [
        {
            "template": template,
            "paused": template.pk in routing.paused_templates,
            "routes": [_route_in_words(routing, template, channel) for channel in Channel],
            "waiting_since": waiting.get(template.pk),
        }
        for template in Template.objects.order_by("name")
    ]
    past = (
        SendingPause.objects.filter(ended_at__isnull=False).select_related("template").order_by("-ended_at")
    )
    context = {
        "in_force": _describe_pauses(in_force),
        "paused_by_person": paused_by_person,
        "providers": providers,
        "templates": templates,
        "past": _describe_pauses(past[:_PAST_PAUSES]),
        "failures_to_pause": FAILURES_TO_PAUSE,
    }
    return render(request, "routing/overview.html", context)


def control_or_404(name: str) -> ProviderControl:
    if name not in provider_registry.providers():
        raise Http404
    return ProviderControl.objects.filter(provider=name).first() or ProviderControl(provider=name)


class RoutingActionView(ActionView):
    """An action on the provider or the template that the URL names. `object` is its settings, or the template."""

    permission, back = Permission.ADMINISTER, "sending"
    form_class: type[forms.Form] = ReasonForm

    def get_object(self) -> ProviderControl | Template:
        if "name" in self.kwargs:
            return control_or_404(self.kwargs["name"])
        return get_object_or_404(Template, key=self.kwargs["key"])

    @property
    def is_provider(self) -> bool:
        return isinstance(self.object, ProviderControl)

    @property
    def name(self) -> str:
        return str(self.object.provider if self.is_provider else self.object.name)

    @property
    def subject(self) -> str | Template:
        return self.name if self.is_provider else self.object


class PauseView(RoutingActionView):
    permission, kind = Permission.PAUSE_SENDING, "danger"
    heading, success_message = "Pause “{view.name}”?", "“{view.name}” is paused."
    consequence = "{view.effect} A waiting notice still expires. Only a person ends this pause."

    @property
    def effect(self) -> str:
        if not self.is_provider:
            return "Its notices are still accepted, and wait on every channel."
        routing = snapshot.read()
        routing.provider_states[self.name].paused = True
        other = routing.taken_over_by(self.name)
        fate = f"go through “{other}”, unless a route forbids it" if other else "wait, and use up no retries"
        return f"Notices that it has not been given {fate}. What it already has is still checked."

    def get_obstacle(self) -> str:
        return pauses.why_not_pause(self.subject)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            verb="Pause provider" if self.is_provider else "Pause template", **kwargs
        )

    def act(self, form: ReasonForm) -> None:
        pauses.pause(self.subject, **form.cleaned_data, by=self.actor)


class ResumeView(RoutingActionView):
    permission, heading, verb = Permission.PAUSE_SENDING, "Resume “{view.name}”?", "Resume sending"

    def get_form_class(self) -> type[forms.Form]:
        return ResumeProviderForm if self.is_provider else ReasonForm

    def get_initial(self) -> dict[str, Any]:
        return {"pace": self.object.pace} if self.is_provider else {}

    def get_state(self) -> object:
        """An old page must not end a pause that began after it was opened."""
        return self.get_initial() | {"pauses": [pause.id for pause in pauses.pauses_of(self.subject)]}

    def get_obstacle(self) -> str:
        return "" if pauses.pauses_of(self.subject).exists() else "It is not paused."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        effect = (
            "Waiting notices are sent, the urgent ones first. None that has expired or been cancelled is."
        )
        if self.is_provider:
            effect += " Every open unknown is checked again. If the trouble goes on, it pauses itself again."
        return super().get_context_data(consequence=effect, **kwargs)

    def act(self, form: ReasonForm) -> None:
        unknowns = pauses.resume(self.subject, **form.cleaned_data, by=self.actor)
        checked = f" {unknowns:,} unknown{pluralize(unknowns, ' is,s are')} being checked again."
        messages.success(self.request, f"“{self.name}” has resumed.{checked if unknowns else ''}")


class ProviderSettingsView(RoutingActionView):
    form_class, heading, verb = ProviderSettingsForm, "Settings of “{view.name}”", "Save settings"
    success_message = "The settings of “{view.name}” are saved."

    def get_initial(self) -> dict[str, Any]:
        return {"pace": self.object.pace, "takes_over": self.object.takes_over}

    def get_state(self) -> object:
        return self.get_initial()

    def act(self, form: ProviderSettingsForm) -> None:
        services.adjust_provider(self.name, **form.cleaned_data, by=self.actor)


class RouteView(RoutingActionView):
    form_class, heading, verb = RouteForm, "Route “{view.name}”", "Save route"
    consequence = (
        "Waiting and new notices go this way. An unknown stays with the provider that may have it."
        " The wording and its approval are unchanged."
    )
    success_message = "The route of “{view.name}” is saved."

    def get_initial(self) -> dict[str, Any]:
        routes = Route.objects.filter(template=self.object)
        return {each.channel: each.provider for each in routes} | {"only": any(each.only for each in routes)}

    def get_state(self) -> object:
        return self.get_initial()

    def get_obstacle(self) -> str:
        return "" if provider_registry.providers() else "No provider is set up. Add one to providers.toml."

    def act(self, form: RouteForm) -> None:
        given = form.cleaned_data
        providers = {channel: given[channel] for channel in form.channels}
        services.set_route(self.object, providers, only=given["only"], reason=given["reason"], by=self.actor)


class ObserveView(RoutingActionView):
    heading, verb = "Only observe “{view.name}”?", "Start observing"
    consequence = (
        "It still sends notices, and its evidence is still gathered. The retries, resends, fallbacks"
        " and suppressions that would follow are only shown, and are not sent later. Opt-outs and complaints"
        " still apply. A notice that it never took, or that stays unknown, goes to the review queue."
    )
    success_message = "“{view.name}” is in observation mode."

    def get_obstacle(self) -> str:
        return "It is already in observation mode." if self.object.observing_since else ""

    def act(self, form: ReasonForm) -> None:
        observation_mode.begin(self.name, **form.cleaned_data, by=self.actor)


class EnforceView(RoutingActionView):
    form_class, template_name = EnforceForm, "routing/enforce.html"
    heading, verb = "Enforce the policy for “{view.name}”?", "Enforce"

    def get_state(self) -> object:
        return self.object.observing_since

    def get_obstacle(self) -> str:
        return "" if self.object.observing_since else "It is not in observation mode."

    def show_form(self, form: EnforceForm, **context: Any) -> HttpResponse:
        if since := self.object.observing_since:
            preview = observation_mode.preview(self.name, since)
            form.initial["newest"] = preview.newest
            if SUPPRESSION not in preview.shown:
                del form.fields["suppress"]
            counts = Counter(dict.fromkeys(KINDS, 0))
            for cause, count in preview.shown.items():
                counts[sentences.SHOWN[cause].lower()] += count
            context |= {
                "since": since,
                "counts": list(counts.items()),
                "still_checked": preview.still_checked,
            }
        return super().show_form(form, **context)

    def act(self, form: EnforceForm) -> HttpResponse:
        given = form.cleaned_data
        up_to = given["newest"] if given["suppress"] else None
        job = observation_mode.enforce(
            self.name, suppress_up_to=up_to, reason=given["reason"], by=self.person
        )
        messages.success(self.request, f"The policy is enforced for “{self.name}”. Nothing earlier is sent.")
        return redirect("job", job.id) if job else redirect("sending")


class ShownListView(ListView):
    """Lists what observation mode showed for one provider, and did not carry out."""

    permission, filterset_class, template_name = Permission.VIEW_CASES, ShownFilter, "routing/shown.html"

    def get_queryset(self) -> QuerySet[Decision]:
        return observation_mode.shown(self.kwargs["name"])

    def get_rows(self, page: Page) -> list[observation_mode.ShownDecision]:
        return observation_mode.describe_shown(page.rows)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(control=control_or_404(self.kwargs["name"]), **kwargs)


class ExportShownView(ButtonView):
    permission, repeatable = Permission.VIEW_CASES, True

    def get_back_url(self) -> str:
        return reverse("shown", kwargs=self.kwargs, query=self.request.GET)

    def act(self, form: forms.Form) -> HttpResponseBase:
        name = control_or_404(self.kwargs["name"]).provider
        filters = ShownFilter(self.request.GET, observation_mode.shown(name))
        filters.check()
        rows = observation_mode.export(
            name, filters.qs, reveal=has(self.request, Permission.REVEAL), by=self.actor
        )
        return downloads.download(rows, f"shown-{name}.csv")
