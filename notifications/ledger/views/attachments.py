"""A notice's attachments on its page. Their names and bytes are content, so seeing either is a reveal."""

from dataclasses import dataclass
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content.attachments import spell_size
from notifications.core import downloads
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import Plaintext
from notifications.core.forms import refusals_as_messages
from notifications.core.permissions import Permission, requires
from notifications.ledger import models
from notifications.ledger.actions import revealing
from notifications.ledger.attachments import stored


@dataclass(frozen=True)
class Row:
    title: str
    size: str
    is_kept: bool
    origin: str = ""


def rows(notice_id: UUID, plaintext: Plaintext) -> list[Row]:
    """With their names only if the record's contents were opened."""
    if listed := stored.entries(plaintext.contents):
        origins = {True: "approved with the wording", False: "given by the caller"}
        return [Row(each["name"], spell_size(each["size"]), True, origins[each["fixed"]]) for each in listed]
    if not (outlines := plaintext.metadata.get("attachments")):
        return []
    is_kept = not EncryptedRecord.objects.filter(id=notice_id, contents=b"").exists()
    return [Row(f"{ending.upper()} file", spell_size(size), is_kept) for ending, size in outlines]


@requires(Permission.REVEAL)
@require_POST
def download(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    notice = get_object_or_404(models.Notice, pk=pk)
    with refusals_as_messages(request):
        if file := revealing.open_attachment(notice, number, by=signed_in(request).actor):
            return downloads.attachment(file.content, file.name)
        raise Http404
    return redirect("notice", pk)
