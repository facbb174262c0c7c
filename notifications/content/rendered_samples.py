"""What a revision's samples rendered to when it was approved, and whether this version renders them the same."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import orjson

from notifications.content import catalogue
from notifications.content.document import digest
from notifications.content.engine.rendering import Renderer
from notifications.content.models import RenderedSamples, Revision, Template
from notifications.core import clock
from notifications.core.errors import Refused

# By sample, locale, channel and part.
Parts = dict[tuple[str, str, str, str], str]
# The part that holds the refusal, where a sample cannot be rendered.
REFUSAL = "refusal"


@dataclass(frozen=True, slots=True)
class Difference:
    sample: str
    locale: str
    channel: str
    part: str
    before: str
    after: str


def _render(renderer: Renderer, at: datetime) -> Parts:
    """Always in UTC and as of the record's time, so that only another version can give another result."""
    document, parts = renderer.document, {}
    present = {"now": at.astimezone(UTC), "today": at.astimezone(UTC).date()}
    for sample, data in document.samples.items():
        for locale in document.wording:
            for channel in document.channels:
                try:
                    content = renderer.render(channel, present | data, locale=locale, zone="UTC")
                except Refused as refusal:
                    content = {REFUSAL: refusal.message}
                for part, text in content.items():
                    if isinstance(text, str):
                        parts[sample, locale, channel.value, part] = text
    return parts


def add(revision: Revision, *, name: str) -> None:
    now = clock.now()
    parts = _render(catalogue.compiled(revision.pk).usable().renderer, now)
    rows = [[*place, text] for place, text in parts.items()]
    RenderedSamples.objects.create(
        revision=revision, parts_json=orjson.dumps(rows).decode(), name=name, at=now
    )


def latest(revision_id: int) -> RenderedSamples | None:
    return RenderedSamples.objects.filter(revision_id=revision_id).defer("parts_json").order_by("pk").last()


def differences(record: RenderedSamples | None) -> tuple[Difference, ...]:
    if record is None or catalogue.compiled(record.revision_id).fault:
        return ()
    return _differences(record)


def fingerprint(record: RenderedSamples | None) -> str:
    """A digest of the differences, to tell whether they are still those that a person was shown."""
    return digest([record and record.pk, differences(record)])


@lru_cache(maxsize=1024)
def _differences(record: RenderedSamples) -> tuple[Difference, ...]:
    """Cached, since neither the record nor the software changes while a process runs."""
    try:
        before = {tuple(place): str(text) for *place, text in orjson.loads(record.parts_json)}
    except (ValueError, TypeError):
        # Verification names a damaged record.
        before = {}
    after = _render(catalogue.compiled(record.revision_id).renderer, record.at)
    return tuple(
        Difference(*place, old, new)
        for place in dict.fromkeys([*after, *(place for place in before if len(place) == 4)])
        if (old := before.get(place, "")) != (new := after.get(place, ""))
    )


def changed_in_use(template: Template) -> list[int]:
    """The ids of the released and the scheduled revision, if they render differently. Updates `rendering_changed`."""
    in_use = filter(None, (template.released_id, template.scheduled_id))
    changed = [revision_id for revision_id in in_use if differences(latest(revision_id))]
    if template.rendering_changed != bool(changed):
        Template.objects.filter(pk=template.pk).update(rendering_changed=bool(changed))
    return changed


def flag_changes() -> None:
    """Update every template's `rendering_changed`. Runs every minute, so that no page has to."""
    for template in Template.objects.only("released", "scheduled", "rendering_changed"):
        changed_in_use(template)
