"""The pages that find, export and erase what is held on a person. Their URLs hold keyed hashes, never an address."""

from functools import cached_property
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render

from notifications.accounts.context import signed_in
from notifications.core.action_views import ActionView
from notifications.core.audit import services as audit
from notifications.core.downloads import download
from notifications.core.forms import ReasonForm
from notifications.core.ids import parse_id
from notifications.core.pagination import Page, page_of
from notifications.core.permissions import Permission, requires
from notifications.evidence import retention
from notifications.ledger.forms import RecipientForm
from notifications.ledger.recipients import Recipient
from notifications.recipients import erasure, exports, remains
from notifications.recipients.coverage import ERASED, NOBODY, REQUESTED, Coverage
from notifications.recipients.links import list_notices
from notifications.recipients.previews import Preview

_MOST_RECIPIENTS = 50


def with_ticks(coverage: Coverage, data: QueryDict) -> Coverage:
    """The coverage as the ticks of `choices.html` change it."""
    add, leave_out, add_notice = (
        [key for text in data.getlist(name) if (key := parse_id(text))]
        for name in ("add", "leave_out", "add_notice")
    )
    chosen = tuple(dict.fromkeys([*coverage.chosen, *map(Recipient, add)]))
    if len(chosen) > _MOST_RECIPIENTS:
        raise Http404
    # A tick names one form of a number, and means both.
    addresses = Coverage(chosen).address_keys.intersection(leave_out) if leave_out else ()
    numbers = (Recipient(key).address_keys for key in addresses)
    return Coverage(chosen, frozenset(leave_out).union(*numbers), frozenset(add_notice), coverage.typed)


def choices(preview: Preview, request: HttpRequest) -> dict[str, Any]:
    """The context of `choices.html`."""
    coverage = preview.coverage
    page: Page = page_of(coverage.whole.notices.values_list("id", named=True), request)
    notices = list_notices(coverage, (row.id for row in page.rows))
    ticked_here = {*(each.key for each in preview.ids_and_addresses), *(row.id for row in page.rows)}
    theirs = {*coverage.whole.keys, *coverage.whole.notice_ids}
    return {
        "preview": preview,
        "page": page,
        "notices": notices,
        "left_out_elsewhere": sorted(coverage.left_out.intersection(coverage.whole.notice_ids) - ticked_here),
        "linked": [each for each in preview.links.recipients if each.key not in theirs],
        "linked_notices": [each for each in preview.links.notices if each.notice.id not in theirs],
    }


def _from_url(request: HttpRequest, keys: str) -> Coverage:
    parsed = [parse_id(part) for part in keys.split(".")]
    if not all(parsed):
        raise Http404
    return with_ticks(Coverage(tuple(Recipient(key) for key in parsed if key)), request.GET)


def _record_lookup(request: HttpRequest, coverage: Coverage) -> None:
    audit.record_lookup(signed_in(request).actor, [each.key for each in coverage.chosen], audit.Via.PRIVACY)


class PrivacyView(ActionView):
    """Finds a person by an address or an id, and lists the retention periods."""

    permission, form_class, template_name = Permission.ADMINISTER, RecipientForm, "recipients/privacy.html"
    repeatable = True

    def act(self, form: RecipientForm) -> HttpResponse:
        return redirect("data-subject", form.cleaned_data["recipient"].key.hex)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | retention.overview()


@requires(Permission.ADMINISTER)
def data_subject(request: HttpRequest, keys: str) -> HttpResponse:
    coverage = _from_url(request, keys)
    _record_lookup(request, coverage)
    erased = coverage.last_event(ERASED)
    context = {
        "keys": coverage.path,
        "erased": erased,
        "remains": remains.find(coverage, is_done=True) if erased else [],
    }
    return render(request, "recipients/data_subject.html", context | choices(Preview(coverage), request))


class _CoverageView(ActionView):
    """Shows what its URL covers, and what is linked to that, above its form."""

    permission, template_name = Permission.ADMINISTER, "recipients/confirm.html"

    def get_object(self) -> Coverage:
        return _from_url(self.request, self.kwargs["keys"])

    @cached_property
    def preview(self) -> Preview:
        return Preview(self.object)

    def get_back_url(self) -> str:
        return str(self.object.url)

    def get_obstacle(self) -> str:
        return "" if self.object.recipients else NOBODY

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        _record_lookup(self.request, self.object)
        return super().get_context_data(preview=self.preview, **kwargs)


class ExportView(_CoverageView):
    heading, verb, repeatable = "Export what is held on {view.preview.name}", "Export", True
    consequence = "The file shows addresses and content, and the export goes on the audit trail."

    def act(self, form: forms.Form) -> HttpResponseBase:
        return download(exports.export(self.object, by=self.actor), "personal-data.zip")


class EraseView(_CoverageView):
    form_class = ReasonForm
    heading, verb, kind = "Erase {view.preview.name}", "Erase for good", "danger"
    consequence = (
        "This cannot be undone. The addresses, data, content, notes and raw replies of what it covers are destroyed."
        " Mentions of them in other notes are blanked, and stray mail and jobs' files that mention them are deleted."
    )

    def get_state(self) -> object:
        coverage, links = self.object, self.preview.links
        linked = [sorted(links.reasons), links.notice_ids]
        return [coverage.keys, sorted(coverage.contents.ids), linked, coverage.last_event(REQUESTED)]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(remains=remains.find(self.object, is_done=False), **kwargs)

    def act(self, form: ReasonForm) -> HttpResponse:
        return redirect(
            "job", erasure.start(self.object, reason=form.cleaned_data["reason"], by=self.person).id
        )
