"""Where clauses and layouts are used."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from django.db.models import Q

from notifications.content.document import Document
from notifications.content.engine import shared as engine
from notifications.content.models import Draft, Meaning, Revision, Template
from notifications.content.shared import selectors
from notifications.content.shared.models import ChangeSetRevision


class Stage(StrEnum):
    RELEASED = "Released"
    SCHEDULED = "Scheduled"
    IN_REVIEW = "In review"
    SENT_BACK = "Sent back"
    APPROVED = "Approved, not in use"
    RETIRED = "Retired"
    WITHDRAWN = "Withdrawn"
    DRAFT = "Draft"


@dataclass(frozen=True)
class Use:
    template: Template
    stage: Stage
    document: Document
    # None for a draft.
    revision: Revision | None = None

    def through(self, key: str) -> list[str]:
        """The clauses and the layout that bring it in. Empty if the template names it itself."""
        own = (use.key for _, source in engine.sources(self.document) for use in engine.uses(source))
        if key == self.document.shared_layout or key in own:
            return []
        return [
            other
            for other, wording in self.document.shared.items()
            if any(
                use.key == key
                for each in wording.wording.values()
                for use in engine.uses(each.body + each.html)
            )
        ]


def _stage(revision: Revision, *, was_base: bool) -> Stage | None:
    template = revision.template
    if revision.pk in (template.released_id, template.scheduled_id):
        return Stage.RELEASED if revision.pk == template.released_id else Stage.SCHEDULED
    if revision.is_withdrawn:
        return Stage.WITHDRAWN
    if revision.verdict != Meaning.APPROVED:
        return {None: Stage.IN_REVIEW, Meaning.CHANGES_REQUESTED: Stage.SENT_BACK}.get(revision.verdict)
    if template.retired_at:
        return Stage.RETIRED
    return None if was_base and template.released_id else Stage.APPROVED


def _uses() -> Iterator[Use]:
    """The revisions in use, each template's newest revision that no change set made, and the drafts."""
    own = Revision.objects.filter(in_change_set=None)
    newest = own.order_by("template_id", "-number").distinct("template_id").values("pk")
    wanted = (
        Q(pk__in=newest)
        | Q(pk__in=Template.objects.values("released_id"))
        | Q(pk__in=Template.objects.values("scheduled_id"))
    )
    revisions = Revision.objects.filter(wanted, document_json__contains='"shared":{')
    bases = set(ChangeSetRevision.objects.filter(base__in=newest).values_list("base_id", flat=True))
    for revision in revisions.select_related("template", "withdrawal").prefetch_related("signatures"):
        if stage := _stage(revision, was_base=revision.pk in bases):
            yield Use(revision.template, stage, revision.document, revision)
    library = selectors.library()
    for draft in Draft.objects.select_related("template"):
        yield Use(draft.template, Stage.DRAFT, engine.with_shared(draft.document, library))


def uses_by_key() -> dict[str, list[Use]]:
    """For each clause and layout, its uses in the order of the templates' names."""
    found, stages = defaultdict(list), list(Stage)
    for use in sorted(_uses(), key=lambda each: (each.template.name.casefold(), stages.index(each.stage))):
        for key in use.document.shared:
            found[key].append(use)
    return found
