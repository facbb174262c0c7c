"""How far a change set has got: what it changes, what is done, and what waits for whom."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.utils.text import get_text_list

from notifications.accounts import inviters
from notifications.accounts.models import Instance, Person
from notifications.content import integrity, named_approvers
from notifications.content.document import SharedWording
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals
from notifications.content.shared import selectors, usage
from notifications.content.shared.models import ACCEPTED, ChangeSet, Outcome, SharedVersion
from notifications.content.shared.usage import Stage, Use
from notifications.core.labels import StatusLabel
from notifications.core.permissions import Permission
from templates_admin import status

RELEASED = StatusLabel("Released", "good", "")
SCHEDULED = StatusLabel("Scheduled", "info", "")
WAITING = StatusLabel(
    "Awaiting approval", "review", "It waits for approval. Nothing has changed for recipients."
)
UNRELEASED = StatusLabel("Approved, not released", "warn", "")
SUPERSEDED = StatusLabel("Superseded", "neutral", "A later change has replaced this one.")
IN_USE = StatusLabel("In use", "good", "Every released template that uses this wording has the change.")
PARTLY_IN_USE = StatusLabel("Partly released", "warn", "It is in use, but some templates do not send it yet.")
TURNED_DOWN: dict[str, StatusLabel] = {
    Outcome.CHANGES_REQUESTED: StatusLabel("Changes requested", "warn", "It was sent back to its author."),
    Outcome.REJECTED: StatusLabel("Rejected", "bad", "It will not be used."),
    Outcome.CANCELLED: StatusLabel("Cancelled", "neutral", "An author took it back, so it will not be used."),
    Outcome.REPLACED: StatusLabel(
        "Replaced", "neutral", "A later change was submitted before it was decided."
    ),
}


@dataclass(frozen=True)
class Member:
    revision: Revision
    base: Revision
    status: StatusLabel

    @property
    def is_for_schedule(self) -> bool:
        return self.base.pk == self.revision.template.scheduled_id

    @property
    def approvals(self) -> list[str]:
        return [each.name for each in self.revision.signatures.all() if each.meaning == Meaning.APPROVED]


@dataclass(frozen=True)
class Change:
    """One text that replaces another, in this many templates."""

    key: str
    before: SharedWording | None
    after: SharedWording
    templates: int


class Progress:
    """Read once, so make another after any change."""

    def __init__(self, change_set: ChangeSet) -> None:
        self.change_set = change_set
        self._obstacles: dict[object, str] = {}

    @cached_property
    def versions(self) -> list[SharedVersion]:
        return list(self.change_set.versions.order_by("key"))

    @property
    def subject(self) -> str:
        return str(get_text_list([f"“{each.key}”" for each in self.versions], "and"))

    @cached_property
    def is_current(self) -> bool:
        return bool(selectors.current_versions(self.change_set))

    @cached_property
    def members(self) -> list[Member]:
        rows = self.change_set.members.select_related("revision__template", "revision__withdrawal", "base")
        rows = rows.prefetch_related("revision__signatures").order_by(
            "revision__template__name", "revision_id"
        )
        reports = integrity.of_revisions([row.revision_id for row in rows])
        members = []
        for row in rows:
            report = reports.get(row.revision_id)
            if not report or report.fault_of_row(row.revision) or report.fault_of_row(row.base):
                members.append(Member(row.revision, row.base, status.ALTERED))
                continue
            report.statement.release.apply_to(row.revision.template)
            members.append(Member(row.revision, row.base, self._status_of(row.revision, row.base)))
        return members

    def _status_of(self, revision: Revision, base: Revision) -> StatusLabel:
        template = revision.template
        if revision.is_withdrawn:
            return status.WITHDRAWN
        if revision.pk in (template.released_id, template.scheduled_id):
            return RELEASED if revision.pk == template.released_id else SCHEDULED
        if turned_down := TURNED_DOWN.get(revision.verdict or self.change_set.outcome):
            return turned_down
        if not self.is_current or base.pk not in (template.released_id, template.scheduled_id):
            return SUPERSEDED
        return UNRELEASED if revision.verdict else WAITING

    def having(self, *labels: StatusLabel) -> list[Member]:
        return [each for each in self.members if each.status in labels]

    @property
    def counts(self) -> list[tuple[StatusLabel, int]]:
        return Counter(each.status for each in self.members).most_common()

    @cached_property
    def left_out(self) -> list[Revision]:
        return selectors.left_out(self.change_set)

    @property
    def status(self) -> StatusLabel:
        if (outcome := self.change_set.outcome) not in ACCEPTED:
            return TURNED_DOWN.get(outcome, WAITING)
        if not self.is_current:
            return SUPERSEDED
        return PARTLY_IN_USE if self.left_out or self.having(WAITING, UNRELEASED) else IN_USE

    @cached_property
    def changes(self) -> list[Change]:
        """Every difference between a revision and its base. Templates that missed a version have one of their own."""
        # By key, the text before as JSON, and the text after.
        texts: dict[tuple[str, str], tuple[SharedWording | None, SharedWording]] = {}
        templates = defaultdict(set)
        for member in self.members:
            if member.status == status.ALTERED:
                continue
            held = member.base.document.shared
            for key, after in member.revision.document.shared.items():
                if (before := held.get(key)) != after:
                    place = key, f"{before and before.hash} {after.hash}"
                    texts[place] = before, after
                    templates[place].add(member.revision.template_id)
        changes = [Change(place[0], *texts[place], len(templates[place])) for place in texts]
        for version in self.versions:
            if not any(change.key == version.key for change in changes):
                earlier = selectors.version_before(version)
                changes.append(Change(version.key, earlier.wording if earlier else None, version.wording, 0))
        return sorted(changes, key=lambda change: (change.key, -change.templates))

    @cached_property
    def other_work(self) -> list[Use]:
        """The drafts, and the revisions out of use, that the change set does not touch and that lack its change."""
        uses, found = usage.uses_by_key(), {}
        for version in selectors.current_versions(self.change_set):
            for use in uses.get(version.key, ()):
                is_behind = use.document.shared[version.key] != version.wording
                if use.stage == Stage.DRAFT or (
                    is_behind and use.stage not in (Stage.RELEASED, Stage.SCHEDULED)
                ):
                    found[use.template.pk, use.stage] = use
        return list(found.values())

    @cached_property
    def is_unconfirmed(self) -> bool:
        return not self.change_set.outcome and selectors.is_unconfirmed_push(self.change_set)

    @cached_property
    def approvers(self) -> list[Person]:
        people = Person.objects.filter(is_active=True).order_by("name")
        return [person for person in people if person.has_perm(Permission.APPROVE_TEMPLATES)]

    def why_cannot_sign(self, member: Member, person: Person, meaning: Meaning = Meaning.APPROVED) -> str:
        """For a revision that waits. Asked once for all that have the same editors, signers and rule."""
        revision = member.revision
        alike = (
            person.pk,
            meaning,
            tuple(revision.editor_ids),
            tuple(sorted(each.person_id for each in revision.signatures.all())),
            self._rules[revision.pk],
        )
        if alike not in self._obstacles:
            self._obstacles[alike] = approvals.why_cannot_sign(revision, person, meaning)
        return self._obstacles[alike]

    @cached_property
    def _rules(self) -> dict[int, object]:
        return {
            each.revision.pk: tuple(map(frozenset, named_approvers.rules(each.revision)))
            for each in self.having(WAITING)
        }

    def signable(self, person: Person, meaning: Meaning = Meaning.APPROVED) -> list[Member]:
        return [each for each in self.having(WAITING) if not self.why_cannot_sign(each, person, meaning)]

    def waits_for(self, member: Member) -> list[Person]:
        return [person for person in self.approvers if not self.why_cannot_sign(member, person)]

    def why_cannot_decide(self, person: Person, meaning: Meaning = Meaning.APPROVED) -> str:
        """Why this person can neither sign any of its revisions nor, where none waits, the change itself."""
        change_set = self.change_set
        if waiting := self.having(WAITING):
            return "" if self.signable(person, meaning) else self.why_cannot_sign(waiting[0], person, meaning)
        if change_set.outcome:
            return "Nothing in this change set waits for a signature."
        if person.pk in change_set.editor_ids:
            return "You changed this wording, so someone else must approve it."
        if meaning != Meaning.APPROVED:
            return ""
        if self.left_out:
            return "It has no revision for the wording that is now released. Update it first."
        if self.is_unconfirmed and not Instance.current().is_test:
            return f"It was pushed in the name of {change_set.submitted_by}, who must first confirm that it is theirs."
        return inviters.obstacle(person, change_set.editor_ids, Permission.APPROVE_TEMPLATES)


def unfinished() -> list[Progress]:
    """The change sets that are undecided, were sent back, or that a template in use lacks. The oldest first."""
    in_use, uses = selectors.versions_in_use(), usage.uses_by_key()
    behind = [
        version.change_set_id
        for key, version in in_use.items()
        if any(
            use.stage in (Stage.RELEASED, Stage.SCHEDULED) and use.document.shared[key] != version.wording
            for use in uses.get(key, ())
        )
    ]
    sent_back = [
        each.change_set_id
        for each in selectors.starting_versions().values()
        if each.change_set.outcome == Outcome.CHANGES_REQUESTED
    ]
    found = ChangeSet.objects.filter(Q(decision=None) | Q(pk__in=[*behind, *sent_back]))
    return [Progress(each) for each in found.select_related("decision", "submitted_by").order_by("pk")]


def status_of_version(version: SharedVersion, in_use: SharedVersion | None) -> StatusLabel:
    if version == in_use:
        return StatusLabel("In use", "good", "A template takes this version when it is submitted.")
    if version.change_set.outcome in ACCEPTED:
        return StatusLabel("Was in use", "neutral", "A later version has taken its place.")
    return TURNED_DOWN.get(version.change_set.outcome, WAITING)
