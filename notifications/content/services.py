"""A template's life: draft, submit, sign, release."""

import re
from uuid import UUID

from django.db import transaction
from django.db.models import Max, QuerySet

from notifications.accounts.models import Person
from notifications.accounts.people import ties
from notifications.content import catalogue, fixed_files, integrity, proofs, pushes, rendered_samples
from notifications.content.checks import Problem, find_problems
from notifications.content.document import Document
from notifications.content.engine.rendering import BREAKS_A_HEADER
from notifications.content.models import Comment, Meaning, Revision, Signature, Template
from notifications.content.proofs import AcceptedRefusals, Release, Statement
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.errors import Refused
from notifications.core.permissions import Permission

RESERVED_PREFIX = "noticeledger-"
_KEY = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class NotReady(Refused):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("The draft cannot be submitted until its problems are mended.")
        self.problems = problems


def record(by: audit.Actor, action: str, template: Template, note: str = "", /, **detail: object) -> UUID:
    return audit.record(by, [audit.Entry(action, "template", template.key, detail, note)])[0]


def lock_template(template_id: int, *, stop_intake: bool = False) -> Template:
    """Lock the template, and record a timed release that has taken effect meanwhile."""
    template = Template.objects.select_for_update(no_key=True).get(pk=template_id)
    if stop_intake:
        catalogue.wait_for_intake()
    if template.scheduled_at and template.scheduled_at <= clock.now():
        _record_due_release(template)
    return template


def _record_due_release(template: Template) -> None:
    """While the template is altered, its release stays due and intake refuses."""
    findings, now = integrity.of_template(template.pk), clock.now()
    if not findings.is_due(now) or findings.fault_at(now):
        return
    statement = findings.statement
    statement.release.apply_to(template)
    assert template.scheduled and template.scheduled_at
    if reason := catalogue.reason_to_hold_back(statement):
        record(audit.SYSTEM, "release.held_back", template, revision=str(template.scheduled), reason=reason)
        template.held_back, template.scheduled, template.scheduled_at = template.scheduled, None, None
        save_release(template)
    else:
        _switch(template, template.scheduled, audit.SYSTEM, since=template.scheduled_at.isoformat())


def lock_release(template_id: int, *, by: Person, stop_intake: bool = True) -> Template:
    """Lock the template to change its release. That starts from the proof, so it first undoes any other change."""
    template = lock_template(template_id, stop_intake=stop_intake)
    findings = integrity.of_template(template_id)
    findings.statement.release.apply_to(template)
    if findings.template_fault:
        if template.released_id and findings.fault_of(template.released_id):
            template.released = None
        if template.scheduled_id and findings.fault_of(template.scheduled_id):
            template.scheduled = template.scheduled_at = None
        if template.held_back_id and findings.fault_of(template.held_back_id):
            template.held_back = None
        record(by.actor, "template.repaired", template, fault=findings.template_fault)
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


def check_key(key: str) -> None:
    if not _KEY.fullmatch(key):
        raise Refused("A key has up to 64 small letters, digits and hyphens, as in payout-hold.", field="key")
    if key.startswith(RESERVED_PREFIX):
        raise Refused(
            f"Keys that start with {RESERVED_PREFIX} are kept for the console's own mail.", field="key"
        )


def check_name(name: object) -> str:
    """The name, trimmed. It stands in the subject of the mail that asks for a review."""
    if not isinstance(name, str) or not 0 < len(name.strip()) <= 150 or BREAKS_A_HEADER.search(name):
        raise Refused("A name is one line of 1 to 150 characters.", field="name")
    return name.strip()


@transaction.atomic
def create_template(*, key: str, name: str, by: Person, pushed: bool = False) -> Template:
    check_key(key)
    template, created = Template.objects.get_or_create(key=key, defaults={"name": check_name(name)})
    if not created:
        raise Refused("A template already has this key.", field="key")
    proofs.store_as_latest(Statement.blank(template))
    record(audit.COMMAND_LINE if pushed else by.actor, "template.created", template, name=template.name)
    return template


@transaction.atomic
def rename(template: Template, name: str, *, by: Person, pushed: bool = False) -> None:
    """No recipient sees the name, so it is outside the hash and needs no approval."""
    if (name := check_name(name)) != template.name:
        record(
            audit.COMMAND_LINE if pushed else by.actor,
            "template.renamed",
            template,
            was=template.name,
            name=name,
        )
        Template.objects.filter(pk=template.pk).update(name=name)


def history(template: Template) -> QuerySet[Revision]:
    """Newest first, without their documents."""
    revisions = template.revisions.select_related("withdrawal", "submitted_by").prefetch_related("signatures")
    return revisions.defer("document_json").order_by("-number")


def starting_point(template: Template) -> Revision | None:
    """What a new draft starts from: the latest revision that was not rejected, and never altered wording."""
    findings = integrity.of_template(template.pk)
    rejected_last = sorted(history(template), key=lambda each: each.verdict == Meaning.REJECTED)
    return next(filter(findings.is_as_submitted, rejected_last), None)


def inherited_editors(template: Template) -> list[int]:
    """Changes that were never approved carry over into a new draft, and so do their authors."""
    start, proven = starting_point(template), integrity.of_template(template.pk).statement.revisions
    return start.editor_ids if start and not proven[start.pk].is_approved else []


def add_revision(template: Template, document: Document, **columns: object) -> Revision:
    """Hold the template's lock."""
    with proofs.editing(template) as statement:
        last = template.revisions.aggregate(last=Max("number", default=0))["last"]
        revision = Revision.objects.create(
            template=template,
            number=max([last, *(facts.number for facts in statement.revisions.values())]) + 1,
            document_json=document.model_dump_json(),
            hash=document.hash,
            submitted_at=clock.now(),
            **columns,
        )
        statement.add_revision(revision)
    return revision


def _approvals_needed(template: Template, document: Document) -> int:
    """Going from two approvers to one is itself a change that takes two."""
    return max(document.approvers, integrity.of_template(template.pk).statement.approvers)


@transaction.atomic
def submit(
    template: Template,
    document: Document,
    *,
    summary: str,
    by: Person,
    editor_ids: list[int] | None = None,
    skip_approval: bool = False,
) -> Revision:
    """Freeze a document as the next revision. Without `editor_ids`, it came from outside the console."""
    lock_template(template.pk)
    if problems := find_problems(document):
        raise NotReady(problems)
    for file in document.attachments:
        if not fixed_files.is_kept(template.pk, file.sha256):
            raise Refused(f"The content of “{file.name}” is not stored. Attach it again.")
    same = [each for each in history(template).filter(hash=document.hash) if each.verdict != Meaning.APPROVED]
    editors = inherited_editors(template) if editor_ids is None else editor_ids
    revision = add_revision(
        template,
        document,
        editor_ids=sorted({by.pk, *editors, *(editor for each in same for editor in each.editor_ids)}),
        approvals_needed=0 if skip_approval else _approvals_needed(template, document),
        summary=summary,
        submitted_by=by,
    )
    pushed = editor_ids is None
    origin = (
        {"source": "file", "in_the_name_of": by.name, "approval_skipped": skip_approval} if pushed else {}
    )
    actor = audit.COMMAND_LINE if pushed else by.actor
    record(actor, "revision.submitted", template, revision=str(revision), hash=revision.hash, **origin)
    return revision


@transaction.atomic
def confirm_push(revision: Revision, *, by: Person) -> None:
    template = lock_template(revision.template_id)
    if revision.submitted_by != by or not pushes.is_unconfirmed(revision):
        raise Refused("This revision does not wait for your confirmation.")
    record(by.actor, pushes.CONFIRMED, template, revision=str(revision), hash=revision.hash)


def why_cannot_sign(revision: Revision, person: Person, meaning: Meaning = Meaning.APPROVED) -> str:
    if revision.template.built_in:
        return "This is one of the console's own messages, and its wording is fixed."
    if fault := integrity.fault_of(revision):
        return fault
    if revision.verdict or revision.is_withdrawn:
        return "This revision has already been decided."
    if revision.template.revisions.filter(number__gt=revision.number).exists():
        return "A later revision has replaced this one."
    if person.pk in revision.editor_ids:
        return "You changed this revision, so someone else must approve it."
    if person.pk in (signers := _signers(revision)):
        return "You have already signed this revision."
    if meaning != Meaning.APPROVED:
        return ""
    return pushes.obstacle(revision) or ties.obstacle(
        person, revision.editor_ids, Permission.APPROVE_TEMPLATES, used=signers
    )


def _signers(revision: Revision) -> list[int]:
    return [signature.person_id for signature in revision.signatures.all()]


@transaction.atomic
def sign(revision: Revision, *, meaning: Meaning, seen_hash: str, comment: str = "", by: Person) -> Signature:
    template = lock_template(revision.template_id)
    revision = Revision.objects.get(pk=revision.pk)
    if obstacle := why_cannot_sign(revision, by, meaning):
        raise Refused(obstacle)
    if seen_hash != revision.hash or not revision.is_intact:
        raise Refused("This is not the wording that you were shown. Open the revision again.")
    record(by.actor, f"revision.{meaning}", template, revision=str(revision), hash=revision.hash)
    signature = Signature.objects.create(
        revision=revision,
        revision_hash=revision.hash,
        person=by,
        name=by.name,
        meaning=meaning,
        comment=comment,
        tie=ties.described(by, [*revision.editor_ids, *_signers(revision)]),
        at=clock.now(),
    )
    with proofs.editing(template) as statement:
        statement.add_signature(signature, revision)
    if meaning == Meaning.APPROVED and not rendered_samples.latest(revision.pk):
        rendered_samples.add(revision, name=by.name)
    return signature


@transaction.atomic
def add_comment(revision: Revision, text: str, *, by: Person) -> None:
    """Suggesting a change is not editing, so the person may still approve."""
    Comment.objects.create(revision=revision, name=by.name, text=text, at=clock.now())
    record(by.actor, "revision.commented", revision.template, revision=str(revision))


def check_releasable(revision: Revision) -> None:
    findings = integrity.of_template(revision.template_id)
    if fault := findings.fault_of_row(revision):
        raise Refused(f"{fault} It cannot be released.")
    facts = findings.statement.revisions[revision.pk]
    if facts.withdrawal:
        raise Refused("This revision was withdrawn, so it cannot be released.")
    if not facts.is_approved:
        raise Refused("Only an approved revision can be released.")


@transaction.atomic
def release(revision: Revision, *, by: Person) -> None:
    template = lock_release(revision.template_id, by=by)
    check_releasable(revision)
    if template.released_id != revision.pk:
        _switch(template, revision, by.actor)


def _switch(template: Template, revision: Revision, by: audit.Actor, **detail: object) -> None:
    """The latest decision stands, so a release also ends any that was scheduled before it."""
    label = integrity.of_template(template.pk).statement.label
    if template.scheduled_id not in (None, revision.pk):
        record(by, "release.cancelled", template, revision=label(template.scheduled_id))
    detail["replaced"] = label(template.released_id)
    record(by, "revision.released", template, revision=str(revision), hash=revision.hash, **detail)
    template.released = revision
    template.scheduled = template.scheduled_at = template.held_back = template.retired_at = None
    save_release(template)
