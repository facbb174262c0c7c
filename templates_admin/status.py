"""The status of a revision, as pages show it."""

from collections.abc import Collection
from dataclasses import replace

from django.db.models import Q, QuerySet

from notifications.content import periods_in_use
from notifications.content.models import Meaning, Revision, Template
from notifications.content.periods_in_use import Period
from notifications.content.shared.selectors import why_replaced
from notifications.core.labels import StatusLabel

RELEASED = StatusLabel("Released", "good", "New notices use this wording.")
SCHEDULED = StatusLabel("Scheduled", "info", "It is approved, and its release is set for a later time.")
APPROVED = StatusLabel("Approved", "info", "It is approved, and an approver can release it.")
FORMER = StatusLabel(
    "No longer in use", "neutral", "New notices do not use it. An approver can go back to it."
)
WAITING = StatusLabel("Awaiting approval", "review", "It cannot be used until it is approved and released.")
REPLACED = StatusLabel("Replaced", "neutral", "It can no longer be signed.")
WITHDRAWN = StatusLabel(
    "Withdrawn", "bad", "Nothing more is sent with this wording, and it cannot be released."
)
UNREVIEWED = StatusLabel("Not reviewed", "warn", "A test instance took it straight from a file.")
BUILT_IN = StatusLabel("Built in", "neutral", "This is one of the console's own messages to its staff.")
ALTERED = StatusLabel("Altered", "bad", "It was changed in the database, so it is not used.")
_VERDICTS = {
    Meaning.APPROVED: APPROVED,
    Meaning.CHANGES_REQUESTED: StatusLabel(
        "Changes requested", "warn", "Its author can edit and submit it again."
    ),
    Meaning.REJECTED: StatusLabel(
        "Rejected", "bad", "It will not be used. The next draft starts from before it."
    ),
}
# Decided, and waiting for its author or for someone to release it.
NEEDS_A_STEP = (APPROVED, SCHEDULED, _VERDICTS[Meaning.CHANGES_REQUESTED])


def of(revision: Revision, periods: list[Period]) -> StatusLabel:
    """`periods` are those in which it was in use."""
    template = revision.template
    if template.built_in:
        return BUILT_IN
    if revision.is_withdrawn:
        return WITHDRAWN
    if revision.pk in (template.released_id, template.scheduled_id):
        return RELEASED if revision.pk == template.released_id else SCHEDULED
    if periods:
        return FORMER
    if verdict := revision.verdict:
        return _VERDICTS[verdict] if revision.approvals_needed else UNREVIEWED
    replaced = why_replaced(revision)
    return replace(REPLACED, meaning=f"{REPLACED.meaning} {replaced}") if replaced else WAITING


def of_each(revisions: Collection[Revision]) -> list[tuple[Revision, StatusLabel, list[Period]]]:
    """Each with its status, and the periods in which it was in use."""
    periods = periods_in_use.of_revisions(revisions)
    return [(each, of(each, periods[each.pk]), periods[each.pk]) for each in revisions]


def flagged_templates() -> QuerySet[Template]:
    """The templates whose rendering has changed, or whose scheduled release was held back."""
    return Template.objects.filter(Q(rendering_changed=True) | Q(held_back__isnull=False)).order_by("name")


def latest_revisions() -> QuerySet[Revision]:
    """Each template's newest revision, apart from those that change sets made."""
    newest = (
        Revision.objects.filter(in_change_set=None)
        .order_by("template_id", "-number")
        .distinct("template_id")
        .values("pk")
    )
    return (
        Revision.objects.filter(pk__in=newest, template__built_in=False)
        .select_related("template", "submitted_by", "withdrawal")
        .prefetch_related("signatures")
        .defer("document_json")
    )


def latest() -> list[tuple[Revision, StatusLabel]]:
    """Each template's newest revision with its status, the oldest first."""
    return [(each, label) for each, label, _ in of_each(latest_revisions().order_by("submitted_at"))]
