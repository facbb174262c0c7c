"""A template's life: draft, submit, sign, release."""

from django.db import transaction
from django.db.models import Max

from notifications.accounts.models import Person
from notifications.audit import services as audit
from notifications.content import catalogue
from notifications.content.checks import Problem, find_problems
from notifications.content.document import Document
from notifications.content.models import Draft, Meaning, Revision, Signature, Template
from notifications.foundation import clock
from notifications.foundation.errors import Refused


class NotReady(Refused):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("The draft cannot be submitted until its problems are mended.")
        self.problems = problems


def _lock(template_id: int) -> Template:
    return Template.objects.select_for_update(no_key=True).get(pk=template_id)


def _audit(by: Person, action: str, template: Template, note: str = "", **detail: object) -> None:
    audit.record(by.actor, [audit.Entry(action, "template", template.key, detail, note)])


@transaction.atomic
def create_template(*, key: str, name: str, by: Person) -> Template:
    template, created = Template.objects.get_or_create(key=key, defaults={"name": name})
    if not created:
        raise Refused("A template already has this key.", field="key")
    _audit(by, "template.created", template)
    return template


def latest_revision(template: Template) -> Revision | None:
    return template.revisions.order_by("-number").first()


def _current_draft(template: Template, version: int) -> Draft | None:
    """Lock the template and return its draft, provided that it is the version that the editor last saw."""
    _lock(template.pk)
    draft = Draft.objects.filter(template=template).first()
    if version != (draft.version if draft else 0):
        what = f"{draft.saved_by.name} saved this draft" if draft else "The draft was submitted or discarded"
        raise Refused(f"{what} after you opened it.")
    return draft


@transaction.atomic
def save_draft(template: Template, document: Document, *, version: int, by: Person) -> Draft:
    """`version` is that of the draft which the editor opened, or 0 if there was none."""
    draft = _current_draft(template, version)
    if draft is None:
        latest = latest_revision(template)
        # Changes that were never approved carry over into this draft, and so do their authors.
        inherited = latest.editor_ids if latest and latest.verdict != Meaning.APPROVED else []
        draft = Draft(template=template, editor_ids=inherited, version=0)
    draft.document = document
    draft.document_json = document.model_dump_json()
    draft.editor_ids = sorted({*draft.editor_ids, by.pk})
    draft.version += 1
    draft.saved_by = by
    draft.saved_at = clock.now()
    draft.save()
    _audit(by, "draft.saved", template, hash=document.hash)
    return draft


@transaction.atomic
def discard_draft(template: Template, *, version: int, by: Person) -> None:
    if draft := _current_draft(template, version):
        draft.delete()
        _audit(by, "draft.discarded", template)


@transaction.atomic
def submit_draft(template: Template, *, version: int, summary: str, by: Person) -> Revision:
    draft = _current_draft(template, version)
    if draft is None:
        raise Refused("There is no draft to submit.")
    if problems := find_problems(draft.document):
        raise NotReady(problems)
    revision = Revision.objects.create(
        template=template,
        number=(template.revisions.aggregate(last=Max("number"))["last"] or 0) + 1,
        document_json=draft.document_json,
        hash=draft.document.hash,
        editor_ids=sorted({*draft.editor_ids, by.pk}),
        summary=summary,
        submitted_by=by,
        submitted_at=clock.now(),
    )
    draft.delete()
    _audit(by, "revision.submitted", template, revision=str(revision), hash=revision.hash)
    return revision


def why_cannot_sign(revision: Revision, person: Person) -> str:
    if revision.verdict:
        return "This revision has already been decided."
    if person.pk in revision.editor_ids:
        return "You changed this revision, so someone else must approve it."
    if any(signature.person_id == person.pk for signature in revision.signatures.all()):
        return "You have already signed this revision."
    return ""


@transaction.atomic
def sign(revision: Revision, *, meaning: Meaning, seen_hash: str, comment: str = "", by: Person) -> Signature:
    template = _lock(revision.template_id)
    revision = Revision.objects.get(pk=revision.pk)
    if obstacle := why_cannot_sign(revision, by):
        raise Refused(obstacle)
    if not seen_hash == revision.hash == revision.document.hash:
        raise Refused("This is not the wording that you were shown. Open the revision again.")
    _audit(by, f"revision.{meaning}", template, revision=str(revision), hash=revision.hash)
    return Signature.objects.create(
        revision=revision,
        revision_hash=revision.hash,
        person=by,
        name=by.name,
        meaning=meaning,
        comment=comment,
        at=clock.now(),
    )


@transaction.atomic
def release(revision: Revision, *, by: Person) -> None:
    template = _lock(revision.template_id)
    if Revision.objects.get(pk=revision.pk).verdict != Meaning.APPROVED:
        raise Refused("Only an approved revision can be released.")
    if template.released_id == revision.pk:
        return
    catalogue.wait_for_intake()
    replaced = str(template.released or "")
    template.released = revision
    template.save(update_fields=["released"])
    _audit(by, "revision.released", template, revision=str(revision), hash=revision.hash, replaced=replaced)
