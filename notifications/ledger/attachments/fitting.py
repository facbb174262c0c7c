"""Refuses an email that its provider would not take, before it is on the record."""

from collections.abc import Callable, Mapping
from typing import Any

from notifications.content.attachments import spell_size
from notifications.content.catalogue import Compiled
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.ledger import provider_registry
from notifications.ledger.routing import snapshot
from notifications.providers import mail


def check(email: Mapping[str, Any], template_id: int, read_board: Callable[[], snapshot.Board]) -> None:
    size = mail.encoded_size((email["text"], email["html"]), (each["size"] for each in email["attachments"]))
    if all(size <= provider.largest_mail for provider in provider_registry.providers().values()):
        return
    traffic = read_board()
    choice = traffic.choose(template_id, Channel.EMAIL)
    if choice and size > (limit := traffic.providers[choice.provider].largest_mail):
        raise Refused(
            f"With its attachments the email has {spell_size(size)} once encoded, and the provider"
            f" “{choice.provider}” takes at most {spell_size(int(limit))}.",
            field="attachments",
        )


def check_revision(revision: Compiled) -> None:
    """Whether its own files leave every language small enough."""
    document = revision.renderer.document
    if document.attachments:
        sample = next(iter(document.samples.values()))
        for locale in filter(document.attachments_for, document.wording):
            email = revision.renderer.render(Channel.EMAIL, sample, locale=locale, zone="UTC")
            check(email, revision.template_id, snapshot.read)
