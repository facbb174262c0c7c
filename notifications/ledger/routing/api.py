from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Path, Query, Router, Schema
from pydantic import Field

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.content.models import Template
from notifications.core.api import (
    ONLY_NUMBERS,
    Paged,
    Problem,
    Strict,
    problem_response,
    refuse_unknown_filters,
    respond,
)
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.pagination import api_page
from notifications.ledger import provider_registry
from notifications.ledger.routing import pauses as routing_pauses
from notifications.ledger.routing import snapshot
from notifications.ledger.routing.forms import FASTEST_PACE
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.routing.queues import waiting_since
from notifications.ledger.routing.views import control_or_404

router = Router(tags=["Providers and pauses"])
ProviderName = Annotated[
    str, Path(description="The provider's table in `providers.toml`.", examples=["mail"])
]
TemplateKey = Annotated[str, Path(description="The template's key.", examples=["payout-hold"])]
_PAUSED_BY_ANOTHER = {409: {"description": "A person or another key paused it, so it stays paused."}}


class ProviderOut(Schema):
    name: str = Field(description="Its table in `providers.toml`.")
    kind: str = Field(description="The adapter.", examples=["postmark"])
    channel: Channel = Field(description="What it carries.")
    is_default: bool = Field(description="Whether it carries the templates that have no route.")
    sandbox: bool = Field(description="True for a stand-in, which delivers nothing.")
    paused: bool = Field(description="Whether any pause holds it now.")
    observing: bool = Field(description="Whether it is in observation mode.")
    taken_over_by: str | None = Field(description="The provider that carries its notices while it is paused.")
    pace: float | None = Field(description="Requests a second, while it is speeding up after a pause.")
    waiting_since: datetime | None = Field(description="When the oldest notice that waits for it came due.")


class ProviderList(Schema):
    items: list[ProviderOut]
    next: None = Field(description="The list is always whole.")


class PauseOut(Schema):
    """A time during which a provider or a template sends nothing."""

    id: UUID = Field(description="The pause's id.")
    provider: str | None = Field(description="The provider that it holds, if it holds one.")
    template: str | None = Field(description="The template that it holds, if it holds one.")
    cause: str = Field(
        description="`by_person`, which covers a key too, or an automatic one such as `account_refused` or `failing`."
    )
    by: str = Field(description="Who began it.")
    reason: str | None = Field(description="What they wrote.")
    since: datetime = Field(description="When it began.")
    probe_at: datetime | None = Field(
        description="When one notice next tries an automatically paused provider."
    )
    ended_at: datetime | None = Field(description="Null while it is in force.")
    ended_by: str | None = Field(description="Who ended it. Null if a probe did.")


class PauseList(Schema):
    items: list[PauseOut]
    next: str | None


class PauseQuery(Paged):
    state: Literal["in_force", "ended", "all"] = Field("in_force", description="Which to list.")


class PauseReason(Strict):
    reason: str = Field(
        max_length=2000,
        json_schema_extra={"pattern": "[^ \\t\\r\\n]"},
        description="Why. It goes on the record.",
        examples=["Deploying."],
    )


class ProviderResumption(PauseReason):
    pace: Annotated[int, Field(ge=1, le=FASTEST_PACE), ONLY_NUMBERS] | None = Field(
        None, description="Requests a second to start at, after this pause and later ones."
    )


class PauseChange(Schema):
    changed: bool = Field(description="False if it already stood as you asked.")
    pauses: list[PauseOut] = Field(description="The pauses that hold it now.")


def _described(pauses: Iterable[SendingPause]) -> list[dict[str, Any]]:
    pauses = list(pauses)
    reasons = read_ciphertexts(each.id for each in pauses)
    return [
        {
            "id": each.id,
            "provider": each.provider or None,
            "template": each.template.key if each.template else None,
            "cause": each.cause,
            "by": each.by,
            "reason": reasons.get(each.id, b"").decode() or None,
            "since": each.since,
            "probe_at": None if each.ended_at else each.probe_at,
            "ended_at": each.ended_at,
            "ended_by": each.ended_by or None,
        }
        for each in pauses
    ]


@router.get("/providers", response=ProviderList, **needs(KeyScope.READ_SENDING))
def list_providers(request: HttpRequest) -> HttpResponse:
    """Every provider and how it is being run, in the order of `providers.toml`. No secret is shown."""
    routing, providers = snapshot.read(), provider_registry.providers()
    waiting, defaults = waiting_since(routing), provider_registry.defaults(providers.values())
    items = [
        {
            "name": name,
            "kind": provider.kind,
            "channel": provider.channel,
            "is_default": defaults[provider.channel] is provider,
            "sandbox": provider.settings.sandbox,
            "paused": routing.provider_states[name].paused,
            "observing": routing.provider_states[name].observing,
            "taken_over_by": routing.taken_over_by(name) or None,
            "pace": routing.paces.get(name),
            "waiting_since": waiting.get(name),
        }
        for name, provider in providers.items()
    ]
    return respond({"items": items, "next": None})


@router.get("/pauses", response=PauseList, **needs(KeyScope.READ_SENDING))
def list_pauses(request: HttpRequest, query: Query[PauseQuery]) -> HttpResponse:
    """The pauses of providers and templates, newest first."""
    refuse_unknown_filters(request, query)
    pauses = SendingPause.objects.select_related("template")
    if query.state != "all":
        pauses = pauses.filter(ended_at__isnull=query.state == "in_force")
    rows, cursor = api_page(pauses, query.cursor, query.limit)
    return respond({"items": _described(rows), "next": cursor})


def _template(key: str) -> Template:
    if "\0" in key:
        raise Http404
    return get_object_or_404(Template, key=key)


def _change(
    request: HttpRequest, act: Callable[..., bool], subject: str | Template, body: PauseReason
) -> HttpResponse:
    if not body.reason.strip(" \t\r\n"):
        raise Refused("Give a reason.", field="reason")
    try:
        changed = act(subject, **body.model_dump(), by=caller(request))
    except routing_pauses.PausedByAnother as refusal:
        return problem_response(409, refusal)
    return respond({"changed": changed, "pauses": _described(routing_pauses.pauses_of(subject))})


@router.post(
    "/providers/{name}/pause",
    response=PauseChange,
    summary="Pause a provider",
    **needs(KeyScope.PAUSE_SENDING),
)
def pause_provider(request: HttpRequest, name: ProviderName, body: PauseReason) -> HttpResponse:
    """Its notices wait, or move to the channel's next provider. Checks go on. It is safe to repeat."""
    return _change(request, routing_pauses.pause_once, control_or_404(name).provider, body)


@router.post(
    "/providers/{name}/resume",
    response={200: PauseChange, 409: Problem},
    summary="Resume a provider",
    **needs(KeyScope.PAUSE_SENDING, responses=_PAUSED_BY_ANOTHER),
)
def resume_provider(request: HttpRequest, name: ProviderName, body: ProviderResumption) -> HttpResponse:
    """Ends this key's pause and any that provider trouble caused, and checks unknowns again. It is safe to repeat."""
    return _change(request, routing_pauses.resume_own, control_or_404(name).provider, body)


@router.post(
    "/templates/{key}/pause",
    response=PauseChange,
    summary="Pause a template",
    **needs(KeyScope.PAUSE_SENDING),
)
def pause_template(request: HttpRequest, key: TemplateKey, body: PauseReason) -> HttpResponse:
    """Its notices are still accepted, and wait on every channel. It is safe to repeat."""
    return _change(request, routing_pauses.pause_once, _template(key), body)


@router.post(
    "/templates/{key}/resume",
    response={200: PauseChange, 409: Problem},
    summary="Resume a template",
    **needs(KeyScope.PAUSE_SENDING, responses=_PAUSED_BY_ANOTHER),
)
def resume_template(request: HttpRequest, key: TemplateKey, body: PauseReason) -> HttpResponse:
    """Ends this key's pause. It is safe to repeat."""
    return _change(request, routing_pauses.resume_own, _template(key), body)
