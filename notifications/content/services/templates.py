"""Creating and renaming a template, and submitting a document as its next revision."""

import re
from collections.abc import Mapping

from django.db import transaction
from django.db.models import Max

from notifications.accounts.models import Person
from notifications.content import (
    attachment_storage,
    image_storage,
    images,
    integrity,
    named_approvers,
    proofs,
)
from notifications.content.checks.problems import Problem, find_problems
from notifications.content.document import Document, SharedWording
from notifications.content.engine.rendering import BREAKS_A_HEADER
from notifications.content.engine.shared import with_shared
from notifications.content.house_rules.checks import violations
from notifications.content.models import Meaning, Revision, Template
from notifications.content.proofs import Statement
from notifications.content.register.selectors import tags_of
from notifications.content.selectors import inherited_editors, revision_history
from notifications.content.services.base import (
    lock_template,
    record_event,
)
from notifications.content.shared import selectors as shared
from notifications.content.translations import checks as translation_checks
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.errors import Refused

RESERVED_PREFIX = "noticeledger-"
_KEY = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class NotReady(Refused):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("The draft cannot be submitted until its problems are mended.")
        self.problems = problems


def check_key(key: str) -> None:
    if not _KEY.fullmatch(key):
        raise Refused("A key has up to 64 small letters, digits and hyphens, as in payout-hold.", field="key")
    if key.startswith(RESERVED_PREFIX):
        raise Refused(
            f"Keys that start with {RESERVED_PREFIX} are kept for the console's own mail.", field="key"
        )


def check_name(name: object) -> str:
    """Return the name, trimmed. It must fit the subject of the mail that asks for a review."""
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
    record_event(audit.COMMAND_LINE if pushed else by.actor, "template.created", template, name=template.name)
    return template


@transaction.atomic
def rename(template: Template, name: str, *, by: Person, pushed: bool = False) -> None:
    """No recipient sees the name, so it is outside the hash and needs no approval."""
    if (name := check_name(name)) != template.name:
        record_event(
            audit.COMMAND_LINE if pushed else by.actor,
            "template.renamed",
            template,
            was=template.name,
            name=name,
        )
        Template.objects.filter(pk=template.pk).update(name=name)


def add_revision(
    template: Template, document: Document, *, in_change_set: bool = False, **columns: object
) -> Revision:
    """Store the next revision and add it to the proof. The caller locks the template."""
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
        statement.add_revision(revision, in_change_set=in_change_set)
    return revision


def _approvals_needed(template: Template, document: Document) -> int:
    """Going from two approvers to one is itself a change that takes two."""
    return max(document.approvers, integrity.of_template(template.pk).statement.approvers)


def problems_of(template: Template, document: Document) -> list[Problem]:
    """Everything that keeps a document from being submitted. Its shared wording must be filled in."""
    return [
        *find_problems(document),
        *translation_checks.problems(document),
        *violations(document, tags_of(template)),
    ]


@transaction.atomic
def submit(
    template: Template,
    document: Document,
    *,
    summary: str,
    by: Person,
    editor_ids: list[int] | None = None,
    skip_approval: bool = False,
    library: Mapping[str, SharedWording] | None = None,
) -> Revision:
    """Freeze a document as the next revision, with the clauses and the layout in use, or else those of `library`.

    `editor_ids` is None for one that was pushed from a file.
    """
    released = lock_template(template.pk).released
    document = with_shared(shared.without_shared(document), shared.library() if library is None else library)
    if problems := problems_of(template, document):
        raise NotReady(problems)
    for file in document.attachments:
        if not attachment_storage.is_stored(template.pk, file.sha256):
            raise Refused(f"The content of “{file.name}” is not stored. Attach it again.")
    image_storage.check_stored(images.of_document(document))
    held = released.document if released and not integrity.fault_of(released) else None
    pushed = editor_ids is None
    own_editors = inherited_editors(template) if editor_ids is None else editor_ids
    editors = {by.pk, *own_editors, *shared.editors_of(document, held)}
    needed = 0 if skip_approval else _approvals_needed(template, document)
    if problems := named_approvers.find_problems(template, document, editors, needed):
        raise NotReady(problems)
    return store_submitted(
        template,
        document,
        editor_ids=editors,
        by=by,
        actor=audit.COMMAND_LINE if pushed else by.actor,
        pushed=pushed,
        skip_approval=skip_approval,
        summary=summary,
    )


def store_submitted(
    template: Template,
    document: Document,
    *,
    editor_ids: set[int],
    by: Person,
    actor: audit.Actor,
    pushed: bool,
    skip_approval: bool,
    summary: str = "",
    change_set_id: int | None = None,
) -> Revision:
    """Store a checked document as a revision that waits for approval. The caller locks the template."""
    same = [
        each
        for each in revision_history(template).filter(hash=document.hash)
        if each.verdict != Meaning.APPROVED
    ]
    revision = add_revision(
        template,
        document,
        in_change_set=change_set_id is not None,
        editor_ids=sorted({by.pk, *editor_ids, *(editor for each in same for editor in each.editor_ids)}),
        approvals_needed=0 if skip_approval else _approvals_needed(template, document),
        submitted_by=by,
    )
    detail: dict[str, object] = {"revision": str(revision), "hash": revision.hash}
    if pushed:
        detail |= {"source": "file", "in_the_name_of": by.name, "approval_skipped": skip_approval}
    if change_set_id:
        detail["change_set"] = str(change_set_id)
    record_event(actor, "revision.submitted", template, summary, **detail)
    return revision
