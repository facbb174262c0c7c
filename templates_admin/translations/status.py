"""What the pages say about the translations of one template, clause or layout."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.urls import reverse
from django.utils.safestring import SafeString

from notifications.content.checks.problems import Problem
from notifications.content.languages import direction, language_name
from notifications.content.translations import selectors
from notifications.content.translations.history import Outdated
from notifications.content.translations.texts import PART_NAMES, Pair, Texts, Translatable
from notifications.core.audit.models import AuditEvent
from templates_admin.comparison import word_diff


def page_url(kind: str, key: str, **query: object) -> str:
    return reverse(f"{kind}-translations", args=[key], query=query)


def part_title(locale: str, part: str) -> str:
    return f"{PART_NAMES[part]} ({language_name(locale)})"


@dataclass
class OutdatedPart:
    outdated: Outdated
    # The drafts, revisions or versions that have it, in words.
    places: list[str] = field(default_factory=list)

    @property
    def pair(self) -> Pair:
        return self.outdated.pair

    @property
    def title(self) -> str:
        return part_title(self.pair.locale, self.pair.part)

    @property
    def source_language(self) -> str:
        return language_name(self.pair.source_locale)

    @property
    def direction(self) -> str:
        return direction(self.pair.locale)

    @property
    def source_change(self) -> SafeString:
        earlier = self.outdated.earlier_source or self.pair.source
        return word_diff.as_html(word_diff.compare(earlier, self.pair.source))


def outdated_parts(places: Iterable[tuple[str, list[Outdated]]]) -> list[OutdatedPart]:
    """Each once, with every place that has it. Those of clauses and layouts are confirmed on their own pages."""
    parts: dict[str, OutdatedPart] = {}
    for place, found in places:
        for each in found:
            if not each.shared_key:
                parts.setdefault(each.pair.key, OutdatedPart(each)).places.append(place)
    return list(parts.values())


def titled(problems: list[Problem]) -> list[tuple[str, str]]:
    return [(part_title(*each.part.split(".", 2)[1:]), each.message) for each in problems]


def confirmed(kind: str, key: str, content: Translatable) -> list[tuple[str, AuditEvent]]:
    """The parts of this wording that someone confirmed and did not update."""
    texts = Texts.of(content)
    if not texts.translated_locales:
        return []
    events = {event.detail["pair"]: event for event in selectors.confirmations(kind, [key])}
    return [
        (part_title(pair.locale, pair.part), events[pair.key]) for pair in texts.pairs() if pair.key in events
    ]
