"""Queries for templates and revisions. Names are not cached, since a template can be renamed."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import F, QuerySet
from django.db.models.functions import Lower

from notifications.content import catalogue, integrity
from notifications.content.document import Sender
from notifications.content.models import Meaning, Revision, Template


def _without_wording() -> QuerySet[Revision]:
    return Revision.objects.select_related("template").only("number", "template__key", "template__name")


def revision_without_wording(revision_id: int) -> Revision:
    return _without_wording().get(pk=revision_id)


def revision_titles(revision_ids: Iterable[int]) -> dict[int, str]:
    """The title for each id, with a placeholder for a revision that was removed from the database."""
    titles = dict.fromkeys(revision_ids, "A removed revision")
    return titles | {revision.pk: revision.title for revision in _without_wording().filter(pk__in=titles)}


def template_names(keys: Iterable[str]) -> dict[str, str]:
    return dict(Template.objects.filter(key__in=keys).values_list("key", "name"))


def template_choices() -> list[tuple[str, str]]:
    """Keys and names for a filter. Templates that share a name are told apart by their keys."""
    named = list(Template.objects.order_by(Lower("name"), "key").values_list("key", "name"))
    uses = Counter(name for _, name in named)
    return [(key, name if uses[name] == 1 else f"{name} ({key})") for key, name in named]


def newest_sender() -> Sender:
    """What a new template starts with."""
    newest = Revision.objects.filter(template__built_in=False).order_by("pk").last()
    return catalogue.compiled(newest.pk).renderer.document.sender if newest else Sender()


def revision_history(template: Template) -> QuerySet[Revision]:
    """Newest first, without their documents."""
    revisions = template.revisions.select_related("withdrawal", "submitted_by").prefetch_related("signatures")
    return revisions.defer("document_json").order_by("-number")


def starting_point(template: Template) -> Revision | None:
    """What a new draft starts from: the latest revision that was not rejected, and never altered wording.

    A change set's revision counts only once it is approved, and only in place of the one that it was made from.
    """
    report = integrity.of_template(template.pk)
    history = list(revision_history(template).annotate(base_id=F("in_change_set__base_id")))
    own = [each for each in history if each.base_id is None]
    rejected_last = sorted(own, key=lambda each: each.verdict == Meaning.REJECTED)
    start = next(filter(report.is_as_submitted, rejected_last), None)
    for each in reversed(history):
        if (
            start
            and each.base_id == start.pk
            and each.verdict == Meaning.APPROVED
            and report.is_as_submitted(each)
        ):
            start = each
    return start


def inherited_editors(template: Template) -> list[int]:
    """The editors that a new draft starts with: those of its starting point, unless that was approved."""
    start, proven = starting_point(template), integrity.of_template(template.pk).statement.revisions
    return start.editor_ids if start and not proven[start.pk].is_approved else []
