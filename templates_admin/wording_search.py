"""Where the library has some words: in what is released, in review or a draft, and in clauses and layouts."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse

from notifications.content.languages import language_name
from notifications.content.models import Draft, Meaning, Revision, Template
from notifications.content.search import Passage, Search
from notifications.content.shared import selectors as shared
from templates_admin import preview, status


@dataclass(frozen=True)
class Match:
    # None for a clause or layout itself.
    template_id: int | None
    name: str
    # Which wording of it, such as "Draft".
    version: str
    url: str
    passage: Passage

    @property
    def is_in_shared(self) -> bool:
        return self.passage.part.startswith(("clause.", "layout."))

    @property
    def where(self) -> str:
        passage = self.passage
        if self.is_in_shared:
            kind, key = passage.part.split(".", 1)
            language = language_name(passage.locale)
            part = f"{kind.capitalize()} “{key}” ({language})" if self.template_id else language
        else:
            part = preview.part_name(passage.part)
        return f"{part}, line {passage.line}"


def _in_shared(search: Search) -> Iterator[Match]:
    for state, versions in (
        ("in use", shared.versions_in_use()),
        ("awaiting approval", shared.versions_waiting()),
    ):
        for key, version in versions.items():
            url = reverse("shared-version", args=[key, version.number])
            for passage in search.in_shared(key, version.wording):
                yield Match(None, key, f"Version {version.number}, {state}", url, passage)


def _in_templates(search: Search) -> Iterator[Match]:
    templates = {each.pk: each for each in Template.objects.filter(built_in=False)}
    states = {
        revision.pk: word.label.lower()
        for revision, word in status.latest()
        if revision.verdict != Meaning.REJECTED and not revision.is_withdrawn
    }
    for template in templates.values():
        in_use = {template.released_id: "released", template.scheduled_id: "scheduled"}
        states |= {pk: state for pk, state in in_use.items() if pk}
    found = search.in_documents(Revision.objects.filter(pk__in=states))
    revisions = Revision.objects.filter(pk__in=found, template__in=templates).order_by("number")
    for pk, template_id, number in revisions.values_list("pk", "template_id", "number"):
        template = templates[template_id]
        url = reverse("revision", args=[template.key, number])
        for passage in found[pk]:
            yield Match(template_id, template.name, f"Revision {number}, {states[pk]}", url, passage)
    found = search.in_documents(Draft.objects.all())
    for pk, template_id in Draft.objects.filter(pk__in=found, template__in=templates).values_list(
        "pk", "template_id"
    ):
        template = templates[template_id]
        for passage in found[pk]:
            yield Match(
                template_id, template.name, "Draft", reverse("template", args=[template.key]), passage
            )


def find(words: str) -> list[Match]:
    """Clauses and layouts first, then the templates by name."""
    search = Search(words)
    return [*_in_shared(search), *sorted(_in_templates(search), key=lambda match: match.name.casefold())]
