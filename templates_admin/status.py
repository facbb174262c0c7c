"""The status of a revision, as pages show it."""

from django.db.models import Q, QuerySet

from notifications.content.models import Meaning, Revision, Template
from notifications.core.labels import StatusLabel

RELEASED = StatusLabel("Released", "good", "New notices use this wording.")
SCHEDULED = StatusLabel("Scheduled", "info", "It is approved, and its release is set for a later time.")
APPROVED = StatusLabel("Approved", "info", "It is approved, and not in use now. An approver can release it.")
WAITING = StatusLabel("Awaiting approval", "review", "It cannot be used until it is approved and released.")
REPLACED = StatusLabel("Replaced", "neutral", "A later revision was submitted before this one was decided.")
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


def of(revision: Revision, latest_number: int) -> StatusLabel:
    template = revision.template
    if template.built_in:
        return BUILT_IN
    if revision.is_withdrawn:
        return WITHDRAWN
    if revision.pk in (template.released_id, template.scheduled_id):
        return RELEASED if revision.pk == template.released_id else SCHEDULED
    if verdict := revision.verdict:
        return _VERDICTS[verdict] if revision.approvals_needed else UNREVIEWED
    return WAITING if revision.number == latest_number else REPLACED


def flagged_templates() -> QuerySet[Template]:
    """The templates whose rendering has changed, or whose scheduled release was held back."""
    return Template.objects.filter(Q(rendering_changed=True) | Q(held_back__isnull=False)).order_by("name")


def latest_revisions() -> QuerySet[Revision]:
    """Each template's newest revision."""
    newest = Revision.objects.order_by("template_id", "-number").distinct("template_id").values("pk")
    return (
        Revision.objects.filter(pk__in=newest, template__built_in=False)
        .select_related("template", "submitted_by", "withdrawal")
        .prefetch_related("signatures")
        .defer("document_json")
    )


def latest() -> list[tuple[Revision, StatusLabel]]:
    """Each template's newest revision with its status, the oldest first."""
    return [(each, of(each, each.number)) for each in latest_revisions().order_by("submitted_at")]
