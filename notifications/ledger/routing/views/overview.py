"""What is paused, what is observed and which provider carries each template."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from notifications.content.models import Template
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.enums import Channel
from notifications.core.permissions import Permission, requires
from notifications.ledger import provider_registry
from notifications.ledger.routing import lanes, snapshot
from notifications.ledger.routing.models import Control, Stoppage
from notifications.ledger.routing.snapshot import Board
from notifications.ledger.rules.health import FAILURES_TO_PAUSE
from notifications.ledger.sending import throttles
from notifications.ledger.timeline import traffic_sentences

_PAST_PAUSES = 10


def _described(stoppages: Iterable[Stoppage]) -> list[dict[str, Any]]:
    stoppages = list(stoppages)
    notes = read_ciphertexts(key for each in stoppages for key in (each.id, each.end_event_id) if key)
    return [
        {
            "stoppage": each,
            "began": traffic_sentences.paused(each),
            "reason": notes.get(each.id, b"").decode(),
            "ended": traffic_sentences.resumed(each),
            "end_reason": notes.get(each.end_event_id, b"").decode() if each.end_event_id else "",
        }
        for each in stoppages
    ]


def waiting_since(now: Board) -> dict[str | int, datetime]:
    """When the oldest waiting attempt came due, by provider name and by template id."""
    since: dict[str | int, list[datetime]] = defaultdict(list)
    for lane in (lane for lane in lanes.waiting() if lane.first_due_at <= now.now):
        since[lane.template_id].append(lane.first_due_at)
        choice = now.choose(lane.template_id, lane.channel, lane.steer)
        if choice and not now.holds(lane.template_id, lane.priority):
            since[choice.provider].append(lane.first_due_at)
    return {key: min(moments) for key, moments in since.items()}


def _way(now: Board, template: Template, channel: str) -> str:
    name, only = now.routes.get((template.pk, channel), ("", False))
    if not name:
        return ""
    if name not in provider_registry.providers():
        return f"{name}, which is no longer set up, so {'notices wait' if only else 'the default'}"
    return f"{name} only" if only else name


@requires(Permission.VIEW_CASES)
def overview(request: HttpRequest) -> HttpResponse:
    now, stoppages, controls = snapshot.read(), throttles.stoppages(), Control.objects.in_bulk()
    waiting = waiting_since(now)
    defaults = provider_registry.defaults(provider_registry.providers().values())
    held = {each.provider for each in stoppages if not each.automatic}
    providers = [
        {
            "provider": provider,
            "is_default": defaults[provider.channel] is provider,
            "carrier": now.carriers[name],
            "control": controls.get(name),
            "held": name in held,
            "heir": now.heir(name),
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
    past = Stoppage.objects.filter(ended_at__isnull=False).select_related("template").order_by("-ended_at")
    context = {
        "stoppages": _described(stoppages),
        "held": held,
        "providers": providers,
        "templates": templates,
        "past": _described(past[:_PAST_PAUSES]),
        "failures_to_pause": FAILURES_TO_PAUSE,
    }
    return render(request, "traffic/overview.html", context)
