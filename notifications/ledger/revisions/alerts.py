"""The templates that need a person, each as its key and a summary."""

from collections.abc import Iterator

from notifications.content import catalogue, integrity
from notifications.content.models import Template
from notifications.core import clock
from notifications.ledger.routing import queues


def altered_templates() -> Iterator[tuple[str, str]]:
    """Those that refuse notices or hold some. Verification also names changes that stop nothing."""
    now = clock.now()
    held = catalogue.altered_among({queue.revision_id for queue in queues.waiting()})
    for findings in integrity.of_all():
        in_use, scheduled_id = findings.in_use_at(now), findings.statement.release.scheduled_id
        waiting = sorted(held.keys() & {*findings.revision_faults, *findings.statement.revisions})
        if fault := findings.template_fault or (in_use and catalogue.fault_in_sending(in_use, findings)):
            yield findings.key, f"{fault} The template refuses new notices."
        elif scheduled_id and (fault := catalogue.fault_in_sending(scheduled_id, findings)):
            yield findings.key, f"{fault} The template will refuse new notices when that release is due."
        elif waiting:
            yield findings.key, f"{held[waiting[0]]} Its notices wait."


def held_back_releases() -> Iterator[tuple[str, str]]:
    held = Template.objects.filter(held_back__isnull=False).order_by("key")
    for key, number in held.values_list("key", "held_back__number"):
        yield key, f"Revision {number} was not released, since it would have refused callers."
