"""The templates that need a person, each as its key and a summary."""

from collections.abc import Iterator

from notifications.content import catalogue, integrity
from notifications.content.models import Template
from notifications.core import clock
from notifications.ledger.routing import queues


def altered_templates() -> Iterator[tuple[str, str]]:
    """The altered templates that refuse notices or keep some waiting. Verification names the other alterations."""
    now = clock.now()
    held = catalogue.altered_among({queue.revision_id for queue in queues.waiting()})
    for report in integrity.of_all():
        in_use, scheduled_id = report.in_use_at(now), report.statement.release.scheduled_id
        waiting = sorted(held.keys() & {*report.revision_faults, *report.statement.revisions})
        if fault := report.template_fault or (in_use and catalogue.fault_in_sending(in_use, report)):
            yield report.key, f"{fault} The template refuses new notices."
        elif scheduled_id and (fault := catalogue.fault_in_sending(scheduled_id, report)):
            yield report.key, f"{fault} The template will refuse new notices when that release is due."
        elif waiting:
            yield report.key, f"{held[waiting[0]]} Its notices wait."


def held_back_releases() -> Iterator[tuple[str, str]]:
    held = Template.objects.filter(held_back__isnull=False).order_by("key")
    for key, number in held.values_list("key", "held_back__number"):
        yield key, f"Revision {number} was not released, since it would have refused callers."
