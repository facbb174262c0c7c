from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from notifications.core.action_views import ActionView, ButtonView
from notifications.core.audit import exports, history, selectors
from notifications.core.audit import services as audit
from notifications.core.audit.filters import EventFilter
from notifications.core.audit.history import History
from notifications.core.audit.sentences import describe
from notifications.core.downloads import download
from notifications.core.errors import Refused
from notifications.core.lists import ListView
from notifications.core.pagination import Page, page_of
from notifications.core.permissions import Permission, has
from notifications.core.search import SearchForm

_NOT_FOUND = (
    "That link names nothing that the audit trail knows, so this is the whole trail. Search for it here."
)


class TrailView(ListView):
    permission = Permission.VIEW_AUDIT
    filterset_class = EventFilter
    template_name = "audit/trail.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "object_id" in request.GET or "about" in self.filterset.errors:
            return self._without_typed_text()
        if about := self.filterset.history:
            audit.record_lookup(request.user.actor, about.recipient_keys, audit.Via.AUDIT)  # type: ignore[union-attr]
        return super().get(request, *args, **kwargs)

    def _without_typed_text(self) -> HttpResponse:
        """A bookmark may hold an address, which the page's links would repeat."""
        query = self.request.GET.copy()
        typed, kind = (query.pop(name, [""])[-1] for name in ("object_id", "object_kind"))
        found = []
        with suppress(Refused):
            named = History.parse(f"{kind}.{typed}")
            found = [named] if named else list(history.find(typed))
        had_about = query.pop("about", None)
        if len(found) == 1:
            query["about"] = str(found[0])
        elif typed or had_about:
            messages.warning(self.request, _NOT_FOUND)
        return redirect(reverse("audit", query=query))

    def get_page(self, rows: QuerySet[Any]) -> Page:
        return page_of(rows, self.request, any_of=self.filterset.any_of)

    def get_rows(self, page: Page) -> list[Any]:
        notes = selectors.notes_of(page.rows)
        return [
            (row, notes.get(row.event.id), History(row.event.object_kind, row.event.object_id))
            for row in describe(page.rows)
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(about=self.filterset.history, **kwargs)


class SearchView(ActionView):
    """A POST that leads to an opaque id, so that nothing typed enters a URL or a log."""

    permission, form_class, back = Permission.VIEW_AUDIT, SearchForm, "audit"
    template_name = "audit/found.html"
    repeatable = True

    def act(self, form: SearchForm) -> HttpResponse:
        found = history.find(form.cleaned_data["sought"])
        audit.record_lookup(
            self.actor, [key for each in found for key in each.recipient_keys], audit.Via.AUDIT
        )
        if len(found) == 1:
            return redirect(next(iter(found)).url())
        return self.show_form(form, found=list(found.items()), has_searched=True)


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, name) for name in exports.FORMATS])


class ExportView(ButtonView):
    permission = Permission.VIEW_AUDIT
    form_class = ExportForm
    repeatable = True

    def get_back_url(self) -> str:
        return reverse("audit", query=self.request.GET)

    def act(self, form: ExportForm) -> HttpResponseBase:
        file_format, reveal = form.cleaned_data["format"], has(self.request, Permission.REVEAL)
        pieces = exports.export(EventFilter(self.request.GET), file_format, by=self.actor, reveal=reveal)
        return download(pieces, f"audit-trail.{file_format}")
