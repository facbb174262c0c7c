"""What a house rule asks for, and of which templates."""

from collections.abc import Collection, Iterator
from typing import Literal

from django.utils.text import get_text_list

from notifications.content.policy import DocumentPart
from notifications.core.enums import Channel

_MESSAGES = {Channel.EMAIL: "email", Channel.SMS: "text message"}


class Terms(DocumentPart):
    name: str
    kind: Literal["clause", "phrases", "domains"]
    # With neither, it covers every template. With both, a template needs both.
    category: str = ""
    tag: str = ""
    # A required clause's key, and the messages that must hold it.
    clause: str = ""
    channels: tuple[Channel, ...] = ()
    phrases: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    # Lets through, unchecked, a link whose host the caller supplies.
    allows_hosts_from_data: bool = False

    def covers(self, category: str, tags: Collection[str]) -> bool:
        return self.category in ("", category) and (not self.tag or self.tag in tags)

    @property
    def scope(self) -> str:
        return " ".join(
            filter(None, ("All", self.category, "templates", self.tag and f"tagged “{self.tag}”"))
        )

    @property
    def demand(self) -> str:
        if self.kind == "clause":
            messages = " and ".join(_MESSAGES[channel] for channel in self.channels)
            return f"Every {messages} must hold the clause “{self.clause}”."
        if self.kind == "phrases":
            return f"The wording must not say {get_text_list([f'“{each}”' for each in self.phrases])}."
        unchecked = (
            " A link whose host comes from data is not checked." if self.allows_hosts_from_data else ""
        )
        return f"Links may go only to {get_text_list(list(self.domains), 'and')}, subdomains included.{unchecked}"

    def changes_from(self, old: "Terms") -> Iterator[str]:
        """Sentences, since one word less in a long list is easily missed."""
        if self.scope != old.scope:
            yield f"Until now it covers {old.scope[0].lower()}{old.scope[1:]}."
        if (self.clause, self.channels) != (old.clause, old.channels):
            yield f"Until now: {old.demand}"
        now, before = {*self.phrases, *self.domains}, {*old.phrases, *old.domains}
        for verb, listed in (("Added", now - before), ("Taken off the list", before - now)):
            if listed:
                yield f"{verb}: {', '.join(f'“{each}”' for each in sorted(listed))}."
        if self.allows_hosts_from_data != old.allows_hosts_from_data:
            when = "no longer" if old.allows_hosts_from_data else "now"
            yield f"Links whose host comes from data are {when} let through."
