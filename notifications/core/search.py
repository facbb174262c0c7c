"""The search box. Each app registers, in its `console.py`, a function that looks the text up in its own records."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from notifications.core.action_views import ActionView
from notifications.core.audit import services as audit
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, may_follow

# For a search by name, which may match many.
MOST_OF_A_KIND = 10
_LAST_FOUND = "last_found"
# Quotes and brackets that come along when text is copied from a mail, a log or JSON.
_WRAPPING = "\"'`<>“”‘’,; \t\u200b\u200e\u200f\ufeff"


@dataclass(frozen=True)
class Hit:
    kind: str
    title: str
    url: str
    detail: str = ""
    # Such as an address that nothing was sent to. It is shown only when nothing else is found.
    last_resort: bool = False
    # The key of the person whom it finds, so that the search goes on the audit trail.
    recipient: UUID | None = None


Finder = Callable[[str], Iterable[Hit]]
_finders: list[Finder] = []


def register(finder: Finder) -> Finder:
    """Results are listed in the order of `INSTALLED_APPS`."""
    _finders.append(finder)
    return finder


class SearchForm(forms.Form):
    sought = forms.CharField(
        max_length=1000,
        error_messages={
            "required": "Type something to search for.",
            "max_length": "This is longer than any address or id.",
        },
    )


def _allowed(request: HttpRequest, hits: list[Hit]) -> list[Hit]:
    return [hit for hit in {hit.url: hit for hit in hits}.values() if may_follow(request, hit.url)]


def readings(text: str) -> list[str]:
    return list(filter(None, dict.fromkeys([text, text.strip(_WRAPPING)])))


def find(request: HttpRequest, text: str) -> list[Hit]:
    """What the text names, among the pages that this person may open. Failing that, why it cannot be read."""
    found: list[Hit] = []
    refusal = None
    for reading in readings(text):
        for finder in _finders:
            try:
                found.extend(finder(reading))
            except Refused as raised:
                refusal = raised
    hits = _allowed(request, found)
    if refusal and not hits:
        raise refusal
    return [hit for hit in hits if not hit.last_resort] or hits[-1:]


class SearchView(ActionView):
    """A POST that leads to opaque ids, so that nothing typed enters a URL or a log."""

    permission = Permission.SIGNED_IN
    form_class = SearchForm
    template_name = "console/found.html"
    repeatable = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = kwargs["form"]
        if not form.is_bound:
            return {
                "hits": _allowed(
                    self.request, [Hit(**hit) for hit in self.request.session.get(_LAST_FOUND, [])]
                )
            }
        problems = [error for errors in form.errors.values() for error in errors]
        return {"problems": problems, "sought": form.cleaned_data.get("sought", "")}

    def act(self, form: SearchForm) -> HttpResponse:
        hits = find(self.request, form.cleaned_data["sought"])
        audit.record_lookup(self.actor, [hit.recipient for hit in hits if hit.recipient], audit.Via.SEARCH)
        if not hits:
            return self.show_form(form)
        if len(hits) == 1:
            return redirect(hits[0].url)
        # Kept in the session, so that the Back button returns to the list without posting again.
        self.request.session[_LAST_FOUND] = [asdict(hit) | {"recipient": None} for hit in hits]
        return redirect("search")
