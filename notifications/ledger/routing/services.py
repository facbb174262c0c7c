"""Saves an admin's settings: which provider carries a template, and how a provider resumes and takes over."""

from collections.abc import Mapping

from django.db import transaction

from notifications.content.models import Template
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.ledger import provider_registry
from notifications.ledger.routing.models import Route
from notifications.ledger.routing.pauses import locked_control


@transaction.atomic
def set_route(
    template: Template, providers: Mapping[str, str], *, only: bool, reason: str, by: Actor
) -> None:
    """Name a provider for each channel that is not to use its default. Waiting notices follow at once."""
    chosen = {channel: name for channel, name in providers.items() if name}
    for channel, name in chosen.items():
        if (
            name not in provider_registry.providers()
            or provider_registry.providers()[name].channel != channel
        ):
            raise Refused("No provider of this name carries this channel.", field=channel)
    if only and not chosen:
        raise Refused("Choose the provider that is to be the only one.", field="only")
    Template.objects.select_for_update(no_key=True).get(pk=template.pk)
    Route.objects.filter(template=template).delete()
    Route.objects.bulk_create(
        Route(template=template, channel=channel, provider=name, only=only)
        for channel, name in chosen.items()
    )
    detail = {channel: name or "default" for channel, name in providers.items()} | {"only": only}
    audit.record(by, [audit.Entry("template.routed", "template", template.key, detail, reason)])


@transaction.atomic
def adjust_provider(provider: str, *, pace: int, takes_over: bool, by: Actor) -> None:
    control = locked_control(provider)
    control.pace, control.takes_over = pace, takes_over
    control.save()
    detail = {"pace": pace, "takes_over": takes_over}
    audit.record(by, [audit.Entry("provider.adjusted", "provider", provider, detail)])
