"""What the template services share: the template's lock, its audit events, and storing its release."""

from uuid import UUID

from notifications.accounts.models import Person
from notifications.content import catalogue, integrity, proofs
from notifications.content.models import Revision, Template
from notifications.content.proofs import AcceptedRefusals, Release
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent


def record_event(
    by: audit.Actor, action: str, template: Template, note: str = "", /, **detail: object
) -> UUID:
    """Put an event about the template on the audit trail, and return its id."""
    return audit.record(by, [audit.Entry(action, "template", template.key, detail, note)])[0]


def lock_template(template_id: int, *, stop_intake: bool = False) -> Template:
    """Lock the template, and record its scheduled release if that has fallen due."""
    template = Template.objects.select_for_update(no_key=True).get(pk=template_id)
    if stop_intake:
        catalogue.wait_for_intake()
    if template.scheduled_at and template.scheduled_at <= clock.now():
        _record_due_release(template)
    return template


def _record_due_release(template: Template) -> None:
    """Release the scheduled revision, or hold it back. Does nothing while the template is altered."""
    report, now = integrity.of_template(template.pk), clock.now()
    if not report.is_due(now) or report.fault_at(now):
        return
    statement = report.statement
    statement.release.apply_to(template)
    assert template.scheduled and template.scheduled_at
    if reason := catalogue.reason_to_hold_back(statement):
        record_event(
            audit.SYSTEM, "release.held_back", template, revision=str(template.scheduled), reason=reason
        )
        template.held_back, template.scheduled, template.scheduled_at = template.scheduled, None, None
        save_release(template)
    else:
        switch_release(template, template.scheduled, audit.SYSTEM, since=template.scheduled_at.isoformat())


def lock_release(template_id: int, *, by: Person, stop_intake: bool = True) -> Template:
    """Lock the template to change its release. A release that was altered in the database is repaired first."""
    template = lock_template(template_id, stop_intake=stop_intake)
    report = integrity.of_template(template_id)
    report.statement.release.apply_to(template)
    if report.template_fault:
        if template.released_id and report.fault_of(template.released_id):
            template.released = None
        if template.scheduled_id and report.fault_of(template.scheduled_id):
            template.scheduled = template.scheduled_at = None
        if template.held_back_id and report.fault_of(template.held_back_id):
            template.held_back = None
        record_event(by.actor, "template.repaired", template, fault=report.template_fault)
        save_release(template)
        return lock_template(template_id)
    return template


def save_release(template: Template, accepted: AcceptedRefusals | None = None) -> None:
    """Store the release of a template from `lock_release`, after its audit events."""
    with proofs.editing(template) as statement:
        statement.release = Release.model_validate(template, from_attributes=True)
        statement.accepted_refusals = accepted or statement.accepted_refusals
        events = AuditEvent.objects.filter(object_id=template.key, action__in=proofs.RELEASE_ACTIONS)
        statement.release_events = events.count()
    row = Template.objects.filter(pk=template.pk)
    wanted = {**dict(statement.release), "built_in": statement.built_in}
    # A pointer is written only if it moves, since PostgreSQL would refuse one to a revision that was altered.
    for column, value in row.values("released_id", "scheduled_id").get().items():
        if wanted[column] == value:
            del wanted[column]
    row.update(**wanted)


def switch_release(template: Template, revision: Revision, by: audit.Actor, **detail: object) -> None:
    """Make this the released revision, and call off any scheduled release."""
    label = integrity.of_template(template.pk).statement.label
    if template.scheduled_id not in (None, revision.pk):
        record_event(by, "release.cancelled", template, revision=label(template.scheduled_id))
    detail["replaced"] = label(template.released_id)
    record_event(by, "revision.released", template, revision=str(revision), hash=revision.hash, **detail)
    template.released = revision
    template.scheduled = template.scheduled_at = template.held_back = template.retired_at = None
    save_release(template)
