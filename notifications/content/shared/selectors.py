"""Queries for clauses and layouts: their versions, which of them is in use, and who wrote what a revision holds."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet

from notifications.content.document import Document, SharedWording
from notifications.content.engine.shared import with_shared
from notifications.content.models import Meaning, Revision, Template
from notifications.content.shared.models import ACCEPTED, ChangeSet, ChangeSetRevision, Outcome, SharedVersion
from notifications.core.audit.models import AuditEvent

PUSH_CONFIRMED = "change_set.push_confirmed"


def _versions() -> QuerySet[SharedVersion]:
    return SharedVersion.objects.select_related("change_set__decision", "change_set__submitted_by")


def versions_of(key: str) -> QuerySet[SharedVersion]:
    """Newest first."""
    return _versions().filter(key=key).order_by("-number")


def _newest(condition: Q) -> dict[str, SharedVersion]:
    return {
        each.key: each for each in _versions().filter(condition).order_by("key", "-number").distinct("key")
    }


def versions_in_use() -> dict[str, SharedVersion]:
    """By key, the version that a template takes when it is submitted."""
    return _newest(Q(change_set__decision__outcome__in=ACCEPTED))


def versions_waiting() -> dict[str, SharedVersion]:
    """By key, the version whose change set is undecided. A key has at most one."""
    return _newest(Q(change_set__decision=None))


def starting_versions() -> dict[str, SharedVersion]:
    """By key, what an edit starts from: the newest version that is in use, waits, or was sent back."""
    kept = Q(change_set__decision__outcome__in=[*ACCEPTED, Outcome.CHANGES_REQUESTED])
    return _newest(kept | Q(change_set__decision=None))


def newest_versions() -> dict[str, SharedVersion]:
    return _newest(Q())


def version_before(version: SharedVersion) -> SharedVersion | None:
    """The last earlier version that went into use."""
    accepted = versions_of(version.key).filter(change_set__decision__outcome__in=ACCEPTED)
    return accepted.filter(number__lt=version.number).first()


def library() -> Mapping[str, SharedWording]:
    """By key, the wording of each version in use."""
    return {key: version.wording for key, version in versions_in_use().items()}


def with_current(document: Document) -> Document:
    """The document with the clauses and the layout that it would take if it were submitted now."""
    return with_shared(without_shared(document), library())


def without_shared(document: Document) -> Document:
    """As a draft holds it."""
    return document.model_copy(update={"shared": {}}) if document.shared else document


def revisions_using(key: str) -> QuerySet[Revision]:
    """The revisions that hold this clause or layout, also through another. Confirm each with `document.shared`."""
    return Revision.objects.filter(document_json__contains=f'"{key}":{{"kind":')


def approved_wordings(key: str) -> Iterator[SharedWording]:
    """What each revision that an approver signed holds under this key, newest first."""
    signed = revisions_using(key).filter(Q(signatures__meaning=Meaning.APPROVED) | Q(approvals_needed=0))
    for revision in signed.order_by("-pk").iterator(20):
        if key in revision.document.shared:
            yield revision.document.shared[key]


def was_approved(version: SharedVersion) -> bool:
    """In its change set, or as part of any template."""
    return version.change_set.outcome == Outcome.APPROVED or version.wording in approved_wordings(version.key)


def editors_of(document: Document, released: Document | None) -> set[int]:
    """Who wrote the shared wording that this document would change in its template, or that nobody has approved."""
    editors: set[int] = set()
    for key, wording in document.shared.items():
        held = released.shared.get(key) if released else None
        if held == wording:
            continue
        versions = list(versions_of(key).defer("wording_json"))
        hashes = [version.hash for version in versions]
        if wording.hash not in hashes:
            continue
        version, *earlier = versions[hashes.index(wording.hash) :]
        if held or not was_approved(version):
            editors.update(version.change_set.editor_ids)
        # The template may have missed some versions, whose changes now arrive with this one.
        for each in earlier if held else ():
            if held and each.hash == held.hash:
                break
            if each.change_set.outcome in ACCEPTED:
                editors.update(each.change_set.editor_ids)
    return editors


def version_held(revision: Revision, key: str) -> SharedVersion | None:
    """The version whose text the revision holds under this key."""
    same = versions_of(key).filter(hash=revision.document.shared[key].hash)
    return same.filter(at__lte=revision.submitted_at).first()


def current_versions(change_set: ChangeSet) -> list[SharedVersion]:
    """Those of its versions that wait or are in use. Empty if it was turned down, or later changes replaced all."""
    if change_set.outcome not in ("", *ACCEPTED):
        return []
    later = SharedVersion.objects.filter(
        key=OuterRef("key"), number__gt=OuterRef("number"), change_set__decision__outcome__in=ACCEPTED
    )
    return list(change_set.versions.filter(~Exists(later)).order_by("key"))


def bases_for(wordings: Mapping[str, SharedWording]) -> list[Revision]:
    """The released and the scheduled revisions that hold other text under one of these keys."""
    templates = Template.objects.filter(built_in=False)
    in_use = Q(pk__in=templates.values("released_id")) | Q(pk__in=templates.values("scheduled_id"))
    using = reduce(or_, map(revisions_using, wordings), Revision.objects.none())
    return [
        revision
        for revision in using.filter(in_use).select_related("template").order_by("template_id", "number")
        if any(revision.document.shared.get(key, wording) != wording for key, wording in wordings.items())
    ]


def left_out(change_set: ChangeSet) -> list[Revision]:
    """The released and the scheduled revisions that lack its change, and from which it has no usable revision."""
    usable = change_set.members.filter(revision__withdrawal=None).exclude(
        revision__signatures__meaning__in=(Meaning.REJECTED, Meaning.CHANGES_REQUESTED)
    )
    covered = set(usable.values_list("base_id", flat=True))
    bases = bases_for({each.key: each.wording for each in current_versions(change_set)})
    return [base for base in bases if base.pk not in covered]


def is_unconfirmed_push(change_set: ChangeSet) -> bool:
    confirmations = AuditEvent.objects.filter(object_id=str(change_set.pk), action=PUSH_CONFIRMED)
    return change_set.pushed and not confirmations.exists()


def why_replaced(revision: Revision) -> str:
    """Why an undecided revision can no longer be signed, or an empty string.

    A change set's revision stands beside the author's own: neither replaces the other.
    """
    member = (
        ChangeSetRevision.objects.filter(revision=revision).select_related("change_set__decision").first()
    )
    if member is None:
        later = revision.template.revisions.filter(number__gt=revision.number, in_change_set=None)
        return "A later revision has replaced this one." if later.exists() else ""
    template = revision.template
    if member.base_id not in (template.released_id, template.scheduled_id):
        return "The revision that it was made from is no longer in use."
    if member.change_set.outcome and not current_versions(member.change_set):
        return "Its change set was turned down, or a later one has replaced it."
    return ""


def change_set_of(revision: Revision) -> ChangeSet | None:
    return ChangeSet.objects.filter(members__revision=revision).select_related("decision").first()


def release_warnings(revision: Revision) -> list[str]:
    """What releasing this revision would undo, as sentences."""
    warnings, in_use, released = [], versions_in_use(), revision.template.released
    member = getattr(revision, "in_change_set", None)
    if member and released and released.pk not in (member.base_id, revision.pk):
        warnings.append(
            f"It was made from revision {member.base.number}, and has that wording, not that of the released"
            f" revision {released.number}."
        )
    elif member and member.base.is_withdrawn:
        warnings.append(f"It has the wording of revision {member.base.number}, which was withdrawn.")
    for key, wording in revision.document.shared.items():
        current = in_use.get(key)
        if not current or current.hash == wording.hash or not (held := version_held(revision, key)):
            continue
        if held.number < current.number:
            warnings.append(
                f"It holds version {held.number} of the {wording.kind} “{key}”. Releasing it brings that earlier"
                f" text back, in place of version {current.number}."
            )
        elif held.change_set.outcome:
            warnings.append(
                f"It holds version {held.number} of the {wording.kind} “{key}”, which was turned down."
            )
    return warnings
