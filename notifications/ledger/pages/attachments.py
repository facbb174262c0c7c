"""A notice's attachments on its page. Their names and bytes are content, so seeing either is a reveal."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.audit import services as audit
from notifications.console import downloads
from notifications.console.access import Permission, requires
from notifications.content.attachments import spell_size
from notifications.ledger import models
from notifications.ledger.attachments import stored
from notifications.vault.lockers import Opened, open_lockers
from notifications.vault.models import Locker


@dataclass(frozen=True)
class Row:
    title: str
    size: str
    is_kept: bool
    origin: str = ""


def rows(notice_id: UUID, locker: Opened) -> list[Row]:
    """With their names only if the locker's contents were opened."""
    if listed := stored.entries(locker.contents):
        origins = {True: "approved with the wording", False: "given by the caller"}
        return [Row(each["name"], spell_size(each["size"]), True, origins[each["fixed"]]) for each in listed]
    if not (outlines := locker.label.get("attachments")):
        return []
    is_kept = not Locker.objects.filter(id=notice_id, contents=b"").exists()
    return [Row(f"{ending.upper()} file", spell_size(size), is_kept) for ending, size in outlines]


@requires(Permission.REVEAL)
@require_POST
def download(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    notice = get_object_or_404(models.Notice, pk=pk)
    locker = open_lockers([pk], contents=True).get(pk)
    listed = stored.entries(locker.contents) if locker else []
    if not 1 <= number <= len(listed):
        raise Http404
    if not (files := stored.Reader().read(pk, notice.template_id, listed)):
        messages.error(request, "A stored attachment no longer matches this notice's content hash.")
        return redirect("notice", pk)
    entry = audit.Entry("notice.attachment_opened", "notice", pk, {"attachment": number})
    audit.record(signed_in(request).actor, [entry])
    return downloads.attachment(files[number - 1].content, files[number - 1].name)
