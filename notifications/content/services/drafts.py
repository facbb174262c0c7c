"""A template's draft: saving it with a history, merging concurrent edits, restoring, submitting and discarding."""

from collections.abc import Mapping
from typing import Literal

from django.db import transaction
from django.db.models import Max, Q

from notifications.accounts.models import Person
from notifications.content import attachment_storage, image_storage, integrity, merge
from notifications.content.attachments import check_together
from notifications.content.document import Document
from notifications.content.models import Draft, DraftVersion, Revision, Template
from notifications.content.selectors import inherited_editors, starting_point
from notifications.content.services.base import lock_template, record_event
from notifications.content.services.templates import submit
from notifications.content.shared.selectors import without_shared
from notifications.core import clock
from notifications.core.errors import Refused

Side = Literal["mine", "theirs"]


class EditConflict(Refused):
    def __init__(self, conflicts: list[merge.Conflict]) -> None:
        super().__init__(
            "Nothing was saved, because the draft changed in the same place after you opened it."
            " Choose which to keep."
        )
        self.conflicts = conflicts


def working_copy(template: Template) -> tuple[Document, Draft | None]:
    """What the editor shows: the draft, or else the revision that a new draft would start from."""
    if draft := Draft.objects.filter(template=template).select_related("saved_by").first():
        return draft.document, draft
    start = starting_point(template)
    return without_shared(start.document) if start else Document(), None


def find_document(template: Template, content_hash: str) -> Document | None:
    """The working copy that had this hash, unless it was discarded."""
    if version := template.draft_versions.filter(hash=content_hash).last():
        return version.document
    revisions = template.revisions.filter(Q(hash=content_hash) | Q(document_json__contains='"shared":'))
    for revision in filter(integrity.of_template(template.pk).is_as_submitted, revisions.order_by("-number")):
        if (document := without_shared(revision.document)).hash == content_hash:
            return document
    return blank if (blank := Document()).hash == content_hash else None


@transaction.atomic
def save_changes(
    template: Template,
    base: Document | None,
    edited: Document,
    *,
    choices: Mapping[str, Side],
    files: Mapping[str, bytes],
    by: Person,
) -> Draft | None:
    """Save the boxes in which `edited` differs from `base`, which is what its author was shown.

    `choices` settles conflicts, by their keys, and `files` holds the uploads, by SHA-256. Returns None if the
    draft stays as it is, so that looking at it makes nobody an editor.
    """
    lock_template(template.pk)
    current, draft = working_copy(template)
    keep_theirs = [key for key, side in choices.items() if side == "theirs"]
    content, conflicts = merge.merge(base, edited, current, keep_theirs=keep_theirs)
    if any(conflict.key not in choices for conflict in conflicts):
        raise EditConflict(conflicts)
    merged = Document.parse(content)
    if uploaded := {file.sha256: files[file.sha256] for file in merged.attachments if file.sha256 in files}:
        _check_attachments(merged)
        attachment_storage.store(template.pk, uploaded)
    image_storage.store(merged.images, files)
    if not merge.changed_paths(current, merged):
        return None
    return save_draft(template, merged, version=draft.version if draft else 0, by=by)


def _check_attachments(document: Document) -> None:
    try:
        for locale in {document.default_locale, *document.wording}:
            check_together(document.attachments_for(locale))
    except ValueError as error:
        raise Refused(f"{error}.", field="add") from None


def _lock_draft(template: Template, version: int) -> Draft | None:
    """Lock the template and return its draft, provided that the draft is at this version."""
    lock_template(template.pk)
    draft = Draft.objects.filter(template=template).first()
    if version != (draft.version if draft else 0):
        what = f"{draft.saved_by.name} saved this draft" if draft else "The draft was submitted or discarded"
        raise Refused(f"{what} after you opened it.")
    return draft


@transaction.atomic
def save_draft(
    template: Template, document: Document, *, version: int, by: Person, restored: DraftVersion | None = None
) -> Draft:
    """Replace the whole draft, as a new version. `version` is the draft's present one, or 0 if there is no draft."""
    draft = _lock_draft(template, version) or Draft(template=template, editor_ids=inherited_editors(template))
    (before, _), document = working_copy(template), without_shared(document)
    saved = DraftVersion.objects.create(
        template=template,
        number=template.draft_versions.aggregate(last=Max("number", default=0))["last"] + 1,
        document_json=document.model_dump_json(),
        hash=document.hash,
        previous_hash=before.hash,
        changed_paths=merge.changed_paths(before, document),
        restored_number=restored.number if restored else None,
        # Restored wording brings its authors back, so that they cannot approve it.
        editor_ids=sorted({*draft.editor_ids, *(restored.editor_ids if restored else ()), by.pk}),
        saved_by=by,
        saved_at=clock.now(),
    )
    draft.document, draft.document_json, draft.editor_ids = document, saved.document_json, saved.editor_ids
    draft.version, draft.saved_by, draft.saved_at = saved.number, by, saved.saved_at
    draft.save()
    record_event(by.actor, "draft.saved", template, hash=document.hash, version=saved.number)
    return draft


@transaction.atomic
def restore_version(restored: DraftVersion, *, version: int, by: Person) -> Draft:
    """Save an earlier version's content as the newest version."""
    return save_draft(restored.template, restored.document, version=version, by=by, restored=restored)


@transaction.atomic
def submit_draft(template: Template, *, version: int, summary: str, by: Person) -> Revision:
    """Freeze the draft as the next revision. Its versions stay in the history."""
    draft = _lock_draft(template, version)
    if draft is None:
        raise Refused("There is no draft to submit.")
    revision = submit(template, draft.document, summary=summary, by=by, editor_ids=draft.editor_ids)
    _delete_unused_files(template)
    template.draft_versions.filter(revision=None).update(revision=revision)
    draft.delete()
    return revision


@transaction.atomic
def discard_draft(template: Template, *, version: int, by: Person) -> None:
    """Delete the draft, with its versions."""
    if draft := _lock_draft(template, version):
        _delete_unused_files(template)
        template.draft_versions.filter(revision=None).delete()
        draft.delete()
        record_event(by.actor, "draft.discarded", template)


def _delete_unused_files(template: Template) -> None:
    """Delete the uploads that no revision uses. They are kept until the draft ends, so that a restore finds them."""
    versions = template.draft_versions.filter(revision=None, document_json__contains='"attachments"')
    attached = {file.sha256 for version in versions.iterator(10) for file in version.document.attachments}
    attachment_storage.delete_unsubmitted(template.pk, attached)
