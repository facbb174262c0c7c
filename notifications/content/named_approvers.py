"""Who may approve a revision whose template names its approvers.

The names in the last approved revision come first, so a change of names is approved under the earlier rule. Where too
few of those people can sign, the revision's own names fill the places, and after them any approver.
"""

from collections.abc import Collection, Iterable

from notifications.accounts.models import Person
from notifications.content import catalogue, integrity
from notifications.content.checks.problems import Problem
from notifications.content.document import Document
from notifications.content.models import Revision, Template
from notifications.core.permissions import Permission


def _folded(names: Iterable[str]) -> set[str]:
    return {name.lower() for name in names}


def _earlier_names(template_id: int, before_number: int | None = None) -> set[str]:
    approved = {
        facts.number: revision_id
        for revision_id, facts in integrity.of_template(template_id).statement.revisions.items()
        if facts.is_approved
        and not facts.in_change_set
        and (before_number is None or facts.number < before_number)
    }
    if not approved:
        return set()
    return _folded(catalogue.compiled(approved[max(approved)]).renderer.document.named_approvers)


def rules(revision: Revision) -> list[set[str]]:
    """The groups of usernames that may approve it, in the order in which they are asked."""
    own = catalogue.compiled(revision.pk).renderer.document.named_approvers
    return [names for names in (_earlier_names(revision.template_id, revision.number), _folded(own)) if names]


def awaited(revision: Revision) -> list[Person] | None:
    """Those who may give its next approval, or None if it is open to every approver who did not change it."""
    if not (groups := rules(revision)):
        return None
    signers = {signature.person_id for signature in revision.signatures.all()}
    others = [
        person
        for person in Person.objects.exclude(pk__in=revision.editor_ids).order_by("name")
        if person.pk in signers or person.has_perm(Permission.APPROVE_TEMPLATES)
    ]
    found, places = [], revision.approvals_needed
    for names in (*groups, _folded(person.username for person in others)):
        group = [person for person in others if person.username.lower() in names]
        others = [person for person in others if person not in group]
        waiting = [person for person in group if person.pk not in signers]
        if len(group) - len(waiting) < places:
            found += waiting
        places -= min(places, len(group))
    return found


def find_problems(
    template: Template, document: Document, editor_ids: Collection[int], approvals_needed: int
) -> list[Problem]:
    """Someone who has left since they were named is no problem, or nothing could be submitted until that is mended."""
    if not (names := _folded(document.named_approvers)):
        return []
    people, earlier = (
        {person.username.lower(): person for person in Person.objects.all()},
        _earlier_names(template.pk),
    )
    messages = []
    for name in document.named_approvers:
        if not (person := people.get(name.lower())):
            messages.append(f"Nobody has the username “{name}”.")
        elif name.lower() not in earlier and not person.has_perm(Permission.APPROVE_TEMPLATES):
            cause = "lacks the approver role" if person.is_active else "no longer has an active account"
            messages.append(f"{person} ({name}) {cause}.")
    editors = {name for name in names | earlier if name in people and people[name].pk in editor_ids}
    if len(names) < document.approvers:
        messages.append("Two people approve each change, so name at least two.")
    elif editors and len((names | earlier) - editors) < approvals_needed:
        who = " and ".join(sorted(people[name].name for name in editors))
        messages.append(
            f"{who} changed this wording and cannot approve it, which leaves too few. Name someone else too."
        )
    return [Problem("named_approvers", message) for message in messages]
