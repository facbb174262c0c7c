"""The filters of the list of templates."""

from functools import cached_property

from django.db.models import Q, QuerySet

from notifications.content.models import Template
from notifications.content.register.selectors import all_tags
from notifications.core.filters import ChoiceFilter, FilterSet, TextFilter
from templates_admin import status, wording_search

_STAGES = {
    "released": "In use",
    "unreleased": "Nothing released",
    "draft": "Has a draft",
    "waiting": "Awaiting approval",
    "decided": "Reviewed, not released",
    "retired": "Retired",
}
_BY_COLUMNS = {
    "released": Q(released__isnull=False),
    "unreleased": Q(released=None, retired_at=None),
    "draft": Q(draft__isnull=False),
    "retired": Q(retired_at__isnull=False),
}
_BY_LATEST_REVISION = {"waiting": (status.WAITING,), "decided": status.NEEDS_A_STEP}


class TemplateFilter(FilterSet):
    name = TextFilter(label="Name or key", method="filter_name")
    words = TextFilter(label="Words in the wording", method="filter_words")
    tag = ChoiceFilter(label="Tag", choices=lambda: [(tag, tag) for tag in all_tags()], method="filter_tag")
    status = ChoiceFilter(label="Status", choices=list(_STAGES.items()), method="filter_status")

    def filter_name(self, rows: QuerySet[Template], field: str, text: str) -> QuerySet[Template]:
        """In Python, since how PostgreSQL folds case beyond ASCII depends on its locale."""
        text, names = text.casefold(), rows.values_list("key", "name")
        return rows.filter(key__in=[key for key, name in names if text in key or text in name.casefold()])

    @cached_property
    def matches(self) -> list[wording_search.Match]:
        return wording_search.find(self.values["words"]) if self.is_valid() and self.values["words"] else []

    def filter_words(self, rows: QuerySet[Template], field: str, words: str) -> QuerySet[Template]:
        return rows.filter(pk__in={match.template_id for match in self.matches if match.template_id})

    def filter_tag(self, rows: QuerySet[Template], field: str, tag: str) -> QuerySet[Template]:
        return rows.filter(register_entry__tags__contains=[tag])

    def filter_status(self, rows: QuerySet[Template], field: str, stage: str) -> QuerySet[Template]:
        if stage in _BY_COLUMNS:
            return rows.filter(_BY_COLUMNS[stage])
        wanted = _BY_LATEST_REVISION[stage]
        return rows.filter(pk__in=[each.template_id for each, word in status.latest() if word in wanted])
