from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core.enums import Source
from notifications.core.forms import choice_filter, posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger import provider_registry
from notifications.ledger.summary import summaries
from notifications.providers.base import Level
from reconcile.bounces.mime import MAX_BYTES
from reconcile.inbox import mail, replies, storage
from reconcile.inbox.models import Fate, InboundEvent
from reconcile.provider_status import checkup, selectors
from reconcile.provider_status.examples import EXAMPLES
from reconcile.provider_status.replies import described

_LEVELS = {Level.OK: ("Fine", "good"), Level.GAP: ("Gap", "warn"), Level.FAULT: ("Fault", "bad")}
_SOURCES: dict[str, str] = {Source.WEBHOOK: "Webhook", Source.FEED: "Feed", Source.MAIL: "Returned mail"}
_TONES: dict[str, str] = {
    Fate.UNMATCHED: "warn",
    Fate.UNREADABLE: "bad",
    Fate.APPLIED: "good",
    Fate.HONOURED: "good",
    Fate.REVIEW: "review",
    Fate.STILL_SUPPRESSED: "warn",
}
_UPLOADED: dict[str, str] = {
    Fate.APPLIED: "The mail is now evidence on this notice.",
    Fate.UNMATCHED: "The mail carries no reference of ours, so it changes nothing. It is kept for 30 days.",
    Fate.UNREADABLE: "The file could not be read as a mail. It is kept for 30 days.",
    Fate.HONOURED: "The mail asks to stop, so optional email to its sender is suppressed.",
    Fate.REVIEW: "The mail may ask to stop, so it waits for a person under Replies.",
    mail.REPEAT: "This mail came before, so nothing was added.",
}
_SHOWN_BYTES = 200_000


class Filters(forms.Form):
    fate = choice_filter("Outcome", [choice for choice in Fate.choices if choice[0] != Fate.WAITING])


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Returned mail",
        help_text=f"One mail as your mail program saves it (.eml), up to {MAX_BYTES // 10**6} MB.",
    )


@requires(Permission.VIEW_CASES)
def providers(request: HttpRequest) -> HttpResponse:
    context = {
        "cards": selectors.summaries(),
        "public_url": settings.PUBLIC_URL,
        "providers_file": settings.PROVIDERS_FILE,
        "examples": EXAMPLES,
        "fault": provider_registry.fault().split("`"),
    }
    return render(request, "sources/providers.html", context)


@requires(Permission.VIEW_CASES)
@require_POST
def check(request: HttpRequest) -> HttpResponse:
    found = checkup.examine()
    results = [
        (heading, [(*_LEVELS[line.level], line.message.split("`")) for line in lines])
        for heading, lines in found.items()
    ]
    faults = sum(line.level is Level.FAULT for lines in found.values() for line in lines)
    context = {"results": results, "faults": faults}
    return render(request, "sources/checkup.html", context)


def _described(item: InboundEvent) -> dict[str, Any]:
    return {"item": item, "source": _SOURCES[item.source], "tone": _TONES.get(item.fate, "neutral")}


@requires(Permission.VIEW_CASES)
def inbox(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    matching = InboundEvent.objects.none()
    if filters.is_valid():
        matching = InboundEvent.objects.filter(
            **{name: value for name, value in filters.cleaned_data.items() if value}
        )
    page = page_of(matching, request)
    notices = {
        row.notice.id: row for row in summaries([item.notice_id for item in page.rows if item.notice_id])
    }
    rows = [{**_described(item), "about": notices.get(item.notice_id)} for item in page.rows]
    context = {"filters": filters, "page": page, "rows": rows, "replies": replies.waiting().count()}
    return render(request, "sources/inbox.html", context)


def _show_arrival(request: HttpRequest, item: InboundEvent, *, revealed: bool, **more: Any) -> HttpResponse:
    context = {
        **_described(item),
        "reply": described([item], revealed=revealed)[0] if item.doubt else None,
        "has_body": bool(storage.read([item.id])),
        "revealed": revealed,
    }
    return render(request, "sources/arrival.html", context | more)


@requires(Permission.VIEW_CASES)
def arrival(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _show_arrival(request, get_object_or_404(InboundEvent, pk=pk), revealed=False)


@requires(Permission.REVEAL)
@require_POST
def reveal(request: HttpRequest, pk: UUID) -> HttpResponse:
    item = get_object_or_404(InboundEvent, pk=pk)
    raw = storage.reveal(pk, by=signed_in(request).actor)
    body = {"body": raw[:_SHOWN_BYTES].decode(errors="replace"), "cut": len(raw) > _SHOWN_BYTES}
    return _show_arrival(request, item, revealed=True, **body)


@requires(Permission.SETTLE_CASES)
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            taken = mail.ingest_upload(
                form.cleaned_data["file"].read(MAX_BYTES + 1), by=signed_in(request).actor
            )
            messages.success(request, _UPLOADED[taken.outcome])
            return redirect("notice", taken.notice_id) if taken.outcome == Fate.APPLIED else redirect("inbox")
    return render(request, "sources/upload.html", {"form": form})
