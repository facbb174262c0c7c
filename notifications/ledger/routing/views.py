"""Pausing, resuming, routing and a provider's settings. Each is confirmed on a page that names its effect."""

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
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content.models import Template
from notifications.core import downloads
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.enums import Channel
from notifications.core.forms import DatedFilter, ReasonForm, choice_filter, posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, requires
from notifications.ledger import provider_registry
from notifications.ledger.auto_suppression import SUPPRESSION
from notifications.ledger.models import Decision
from notifications.ledger.routing import observation_mode, pauses, snapshot
from notifications.ledger.routing import services as routing_routes
from notifications.ledger.routing.forms import AdjustForm, EnforceForm, ResumeProviderForm, RouteForm
from notifications.ledger.routing.models import ProviderControl, Route, SendingPause
from notifications.ledger.routing.queues import waiting_since
from notifications.ledger.routing.snapshot import RoutingSnapshot
from notifications.ledger.rules.health import FAILURES_TO_PAUSE
from notifications.ledger.timeline import sentences
from notifications.ledger.timeline.sentences import SHOWN


def control_or_404(name: str) -> ProviderControl:
    if name not in provider_registry.providers():
        raise Http404
    return ProviderControl.objects.filter(provider=name).first() or ProviderControl(provider=name)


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
    now.provider_states[provider].paused = True
    taken_over_by = now.taken_over_by(provider)
    fate = (
        f"go through “{taken_over_by}”, unless a route forbids it"
        if taken_over_by
        else "wait, and use up no retries"
    )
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
    is_paused = any((each.provider, each.subject) == (name, name or key) for each in pauses.current())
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
        routing_routes.adjust_provider(name, **form.cleaned_data, by=signed_in(request).actor)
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
            routing_routes.set_route(template, providers, only=given["only"], reason=given["reason"], by=by)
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


_KINDS = {label.lower(): label for label in SHOWN.values()}


class ShownFilter(DatedFilter):
    kind = choice_filter("Would have been", _KINDS.items())

    field_order = ["kind"]

    def matching(self, provider: str) -> QuerySet[Decision]:
        if not self.is_valid():
            return Decision.objects.none()
        rows = self.within_dates(observation_mode.shown(provider))
        if label := _KINDS.get(self.cleaned_data["kind"]):
            rows = rows.filter(cause__in=[cause for cause in SHOWN if SHOWN[cause] == label])
        return rows


@requires(Permission.ADMINISTER)
def observe(request: HttpRequest, name: str) -> HttpResponse:
    control = control_or_404(name)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            observation_mode.begin(name, reason=form.cleaned_data["reason"], by=signed_in(request).actor)
            return done(request, f"“{name}” is in observation mode.")
    return confirm(
        request,
        form,
        f"Only observe “{name}”?",
        "Start observing",
        consequence="It still sends notices, and its evidence is still gathered. The retries, resends, fallbacks"
        " and suppressions that would follow are only shown, and are not sent later. Opt-outs and complaints"
        " still apply. A notice that it never took, or that stays unknown, goes to the review queue.",
        obstacle="It is already in observation mode." if control.observing_since else "",
    )


@requires(Permission.ADMINISTER)
def enforce(request: HttpRequest, name: str) -> HttpResponse:
    since = control_or_404(name).observing_since
    form, heading = EnforceForm(posted(request)), f"Enforce the policy for “{name}”?"
    if not since:
        return confirm(request, form, heading, "", obstacle="It is not in observation mode.")
    if form.is_valid():
        given = form.cleaned_data
        with refusals_shown_on(form):
            up_to = given["newest"] if given["suppress"] else None
            job = observation_mode.enforce(
                name, suppress_up_to=up_to, reason=given["reason"], by=signed_in(request)
            )
            messages.success(request, f"The policy is enforced for “{name}”. Nothing earlier is sent.")
            return redirect("job", job.id) if job else redirect("sending")
    preview = observation_mode.preview(name, since)
    form.initial["newest"] = preview.newest
    if SUPPRESSION not in preview.shown:
        del form.fields["suppress"]
    counts = Counter(dict.fromkeys(_KINDS, 0))
    for cause, count in preview.shown.items():
        counts[SHOWN[cause].lower()] += count
    context = {"name": name, "since": since, "counts": [(k, f"{n:,}") for k, n in counts.items()]}
    checked = f"{preview.still_checked:,}"
    return confirm(
        request, form, heading, "Enforce", "routing/enforce.html", still_checked=checked, **context
    )


@requires(Permission.VIEW_CASES)
def shown(request: HttpRequest, name: str) -> HttpResponse:
    control, filters = control_or_404(name), ShownFilter(request.GET)
    page = page_of(filters.matching(name), request)
    context = {
        "control": control,
        "filters": filters,
        "page": page,
        "rows": observation_mode.describe_shown(page.rows),
    }
    return render(request, "routing/shown.html", context)


@requires(Permission.VIEW_CASES)
@require_POST
def export(request: HttpRequest, name: str) -> HttpResponseBase:
    control_or_404(name)
    filters = ShownFilter(request.GET)
    if not filters.is_valid():
        return redirect(reverse("shown", args=[name], query=request.GET))
    reveal, by = has(request, Permission.REVEAL), signed_in(request).actor
    return downloads.download(
        observation_mode.export(name, filters.matching(name), reveal=reveal, by=by), f"shown-{name}.csv"
    )


_PAST_PAUSES = 10


def _described(in_force: Iterable[SendingPause]) -> list[dict[str, Any]]:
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


def _way(now: RoutingSnapshot, template: Template, channel: str) -> str:
    name, only = now.routes.get((template.pk, channel), ("", False))
    if not name:
        return ""
    if name not in provider_registry.providers():
        return f"{name}, which is no longer set up, so {'notices wait' if only else 'the default'}"
    return f"{name} only" if only else name


@requires(Permission.VIEW_CASES)
def overview(request: HttpRequest) -> HttpResponse:
    now, in_force, controls = snapshot.read(), pauses.current(), ProviderControl.objects.in_bulk()
    waiting = waiting_since(now)
    defaults = provider_registry.defaults(provider_registry.providers().values())
    held = {each.provider for each in in_force if not each.automatic}
    providers = [
        {
            "provider": provider,
            "is_default": defaults[provider.channel] is provider,
            "provider_state": now.provider_states[name],
            "control": controls.get(name),
            "held": name in held,
            "taken_over_by": now.taken_over_by(name),
            "pace": now.paces.get(name),
            "waiting_since": waiting.get(name),
        }
        for name, provider in provider_registry.providers().items()
    ]
    templates = [
        {
            "template": template,
            "paused": template.pk in now.paused_templates,
            "ways": [_way(now, template, channel) for channel in Channel],
            "waiting_since": waiting.get(template.pk),
        }
        for template in Template.objects.order_by("name")
    ]
    past = (
        SendingPause.objects.filter(ended_at__isnull=False).select_related("template").order_by("-ended_at")
    )
    context = {
        "in_force": _described(in_force),
        "held": held,
        "providers": providers,
        "templates": templates,
        "past": _described(past[:_PAST_PAUSES]),
        "failures_to_pause": FAILURES_TO_PAUSE,
    }
    return render(request, "routing/overview.html", context)
