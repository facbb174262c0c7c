"""The base view of every filtered list in the console."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.views.generic import TemplateView

from notifications.core.filters import FilterSet
from notifications.core.pagination import Page, page_of
from notifications.core.permissions import PermissionMixin, htmx_of


class ListView(PermissionMixin, TemplateView):
    """Gives its template `filters` (the form), `page` and `rows`.

    `console/filters.html` and `console/pager.html` replace the page's main part through htmx.
    """

    filterset_class: type[FilterSet]
    newest_first = True

    def get_queryset(self) -> QuerySet[Any] | None:
        """The rows before filtering. None means every row of the filter set's model."""
        return None

    def get_page(self, rows: QuerySet[Any]) -> Page:
        return page_of(rows, self.request, newest_first=self.newest_first)

    def get_rows(self, page: Page) -> list[Any]:
        """What the template shows for the page's rows."""
        return page.rows

    @cached_property
    def filterset(self) -> Any:
        return self.filterset_class(self.request.GET, self.get_queryset(), request=self.request)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        page = self.get_page(self.filterset.qs)
        listed = {"filters": self.filterset.form, "page": page, "rows": self.get_rows(page)}
        return super().get_context_data(**listed, main_only=htmx_of(self.request).boosted, **kwargs)
