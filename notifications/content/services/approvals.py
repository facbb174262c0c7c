"""Reviewing a revision: signatures, comments, confirming a pushed file, and accepting a changed rendering."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils.text import get_text_list

from notifications.accounts import inviters
from notifications.accounts.models import Instance, Person
from notifications.content import integrity, named_approvers, notes, proofs, rendered_samples
from notifications.content.models import Meaning, Revision, Signature
from notifications.content.services.base import lock_template, record_event
from notifications.content.shared.decisions import note_signature
from notifications.content.shared.selectors import why_replaced
from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.core.errors import Refused
from notifications.core.permissions import Permission

PUSH_CONFIRMED = "revision.push_confirmed"


def _has_event(revision: Revision, action: str, **terms: str) -> bool:
    events = AuditEvent.objects.filter(object_id=revision.template.key, action=action)
    return events.filter(detail__revision=str(revision), **terms).exists()


def was_pushed(revision: Revision) -> bool:
    return _has_event(revision, "revision.submitted", detail__source="file")


def is_unconfirmed_push(revision: Revision) -> bool:
    return was_pushed(revision) and not _has_event(revision, PUSH_CONFIRMED)


def why_push_cannot_be_approved(revision: Revision) -> str:
    """The command line cannot tell who is typing, so the named author confirms a push, except on a test instance."""
    if is_unconfirmed_push(revision) and not Instance.current().is_test:
        return (
            f"It was pushed from the command line in the name of {revision.submitted_by}, who must first confirm"
            " on its page that the change is theirs."
        )
    return ""


@transaction.atomic
def confirm_push(revision: Revision, *, by: Person) -> None:
    template = lock_template(revision.template_id)
    if revision.submitted_by != by or not is_unconfirmed_push(revision):
        raise Refused("This revision does not wait for your confirmation.")
    record_event(by.actor, PUSH_CONFIRMED, template, revision=str(revision), hash=revision.hash)


def why_cannot_sign(revision: Revision, person: Person, meaning: Meaning = Meaning.APPROVED) -> str:
    if revision.template.built_in:
        return "This is one of the console's own messages, and its wording is fixed."
    if fault := integrity.fault_of(revision):
        return fault
    if revision.verdict or revision.is_withdrawn:
        return "This revision has already been decided."
    if replaced := why_replaced(revision):
        return replaced
    if person.pk in revision.editor_ids:
        return "You changed this revision, so someone else must approve it."
    if person.pk in (signers := _signers(revision)):
        return "You have already signed this revision."
    if meaning != Meaning.APPROVED:
        return ""
    if unconfirmed := why_push_cannot_be_approved(revision):
        return unconfirmed
    if (awaited := named_approvers.awaited(revision)) is not None:
        if person not in awaited:
            names = get_text_list([each.name for each in awaited], "or") or "someone else"
            return f"This template names its approvers, and waits for {names}."
        # Someone who is not named cannot stand in for an invited approver.
        signers = list(
            Person.objects.exclude(pk__in=[each.pk for each in awaited]).values_list("pk", flat=True)
        )
    return inviters.obstacle(person, revision.editor_ids, Permission.APPROVE_TEMPLATES, used=signers)


def is_last_approval(revision: Revision) -> bool:
    """Whether one more approval completes it."""
    return len(_signers(revision)) + 1 >= revision.approvals_needed


def _signers(revision: Revision) -> list[int]:
    return [signature.person_id for signature in revision.signatures.all()]


@transaction.atomic
def sign(revision: Revision, *, meaning: Meaning, seen_hash: str, comment: str = "", by: Person) -> Signature:
    template = lock_template(revision.template_id)
    revision = Revision.objects.prefetch_related("signatures").get(pk=revision.pk)
    revision.template = template
    if obstacle := why_cannot_sign(revision, by, meaning):
        raise Refused(obstacle)
    if seen_hash != revision.hash or not revision.is_intact:
        raise Refused("This is not the wording that you were shown. Open the revision again.")
    record_event(
        by.actor, f"revision.{meaning}", template, comment, revision=str(revision), hash=revision.hash
    )
    signature = Signature.objects.create(
        revision=revision,
        revision_hash=revision.hash,
        person=by,
        name=by.name,
        meaning=meaning,
        tie=inviters.describe_link(by, [*revision.editor_ids, *_signers(revision)]),
        at=clock.now(),
    )
    with proofs.editing(template) as statement:
        statement.add_signature(signature, revision)
    revision.refresh_from_db(fields=["signatures"])
    note_signature(revision, by=by)
    if meaning == Meaning.APPROVED and not rendered_samples.latest(revision.pk):
        rendered_samples.add(revision, name=by.name)
    return signature


@transaction.atomic
def sign_all(revisions: Collection[Revision], *, meaning: Meaning, comment: str = "", by: Person) -> None:
    """All or none. The caller has checked that these are the revisions that the signer was shown."""
    # In one order, so that two people who sign at once cannot deadlock.
    for revision in sorted(revisions, key=lambda each: (each.template_id, each.number)):
        with naming(revision, among=revisions):
            sign(revision, meaning=meaning, seen_hash=revision.hash, comment=comment, by=by)


@contextmanager
def naming(revision: Revision, *, among: Collection[Revision]) -> Iterator[None]:
    """Make a refusal say which of several revisions it is about."""
    try:
        yield
    except Refused as refusal:
        if len(among) == 1:
            raise
        raise Refused(f"{revision.title}: {refusal.message}", field=refusal.field) from None


@transaction.atomic
def add_comment(
    revision: Revision, text: str, *, quote: str = "", passage: str = "", locale: str = "", by: Person
) -> None:
    """A comment does not make its writer an editor, so they may still approve. A quote needs its passage and locale."""
    place = {"passage": passage, "locale": locale} if quote else {}
    note = notes.with_quote(text, quote) if quote else text
    record_event(by.actor, notes.COMMENTED, revision.template, note, revision=str(revision), **place)


def why_cannot_accept_rendering(revision: Revision, person: Person) -> str:
    if fault := integrity.fault_of(revision):
        return fault
    if revision.is_withdrawn or not revision.signatures.filter(meaning=Meaning.APPROVED).exists():
        return "This revision has no approval that stands."
    if (kept := rendered_samples.latest(revision.pk)) and not rendered_samples.differences(kept):
        return "Its samples render as they are on the record."
    return "You changed this revision, so someone else must." if person.pk in revision.editor_ids else ""


@transaction.atomic
def accept_rendering(revision: Revision, *, seen: str, by: Person) -> None:
    """Record how the samples render in this version. `seen` is the fingerprint of what the approver was shown."""
    template = lock_template(revision.template_id)
    if obstacle := why_cannot_accept_rendering(revision, by):
        raise Refused(obstacle)
    if seen != rendered_samples.fingerprint(rendered_samples.latest(revision.pk)):
        raise Refused("The samples render differently than you were shown. Open the revision again.")
    rendered_samples.add(revision, name=by.name)
    record_event(by.actor, "revision.rendering_accepted", template, revision=str(revision))
    rendered_samples.changed_in_use(template)
