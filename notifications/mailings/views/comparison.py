"""The lists behind a file's comparison with the earlier files, and the preparer's choices about it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from notifications.core.action_views import ActionView
from notifications.core.addresses import mask
from notifications.core.encryption.records import Plaintext
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger.recipients import mask_id
from notifications.mailings import selectors
from notifications.mailings.forms import ChoicesForm
from notifications.mailings.models import MailingRow, Upload
from notifications.mailings.uploads import forecast, pairing, services
from notifications.mailings.uploads.column_map import Matching

_CHANGE = MailingRow.Change
_ABSENT = "absent"
# Once a file is confirmed, only what cannot change any more is shown.
_AS_CONFIRMED: dict[str, str] = {
    _CHANGE.NEW: "New",
    _CHANGE.CHANGED: "Changed",
    _CHANGE.UNCHANGED: "Unchanged",
    _CHANGE.SAME_PERSON: "Looked like someone, and was taken for them",
    _CHANGE.OTHER_PERSON: "Looked like someone, and was another person",
    _ABSENT: "Not in this file",
}
_OF_RECIPIENT = {
    "recipient_id": "id",
    "email": "email address",
    "phone": "phone number",
    "locale": "language",
    "time_zone": "time zone",
}


def context_for(upload: Upload) -> dict[str, Any]:
    """What `comparison.html` shows."""
    context: dict[str, Any] = {"upload": upload, "choices": ChoicesForm(upload).answers()}
    if not upload.is_compared or upload.rows_missing:
        return context
    if upload.is_confirmed:
        counts = upload.counts["changes"] | {_ABSENT: upload.counts["absent"]}
        labels = _AS_CONFIRMED | ({_ABSENT: "Not in this file, and so dropped"} if upload.replaces else {})
        return context | {
            "groups": [(key, labels[key], counts[key], "") for key in labels if counts.get(key)]
        }
    now = forecast.Forecast.of(upload)
    return context | {"groups": [(group, group.label, *rest) for group, *rest in now.lines], "forecast": now}


@requires(Permission.VIEW_MAILINGS)
def rows(request: HttpRequest, pk: UUID) -> HttpResponse:
    """The rows behind one count of the comparison, each beside the earlier row that it was paired with."""
    upload = get_object_or_404(Upload, pk=pk)
    group = request.GET.get("group", _CHANGE.NEW)
    labels = _AS_CONFIRMED if upload.is_confirmed else dict(forecast.Group.choices)
    if upload.discarded or not upload.digest or group not in labels:
        return redirect("mailing-file", pk)
    page = page_of(_rows_in(upload, group), request, newest_first=False)
    is_absent = group in (_ABSENT, *forecast.ABSENT)
    earlier_ids = [] if is_absent else [row.earlier_id for row in page.rows]
    earlier: dict[UUID, Any] = MailingRow.objects.in_bulk(earlier_ids)
    opened = pairing.read_rows({row.id: row.notice_id for row in (*page.rows, *earlier.values())})
    files = {file.id: file.confirmation.number for file in upload.mailing.files}
    for row in (*page.rows, *earlier.values()):
        row.file_number, row.who = files.get(row.upload_id), _masked(row, opened.get(row.id))
    for row in page.rows:
        if before := earlier.get(row.earlier_id):
            row.earlier, row.differences = before, _differences(opened.get(row.id), opened.get(before.id))
    context = {
        "upload": upload,
        "name": selectors.file_name(upload),
        "label": labels[group],
        "is_absent": is_absent,
        "has_earlier": bool(earlier),
        "page": page,
    }
    return render(request, "mailings/compared_rows.html", context)


def _rows_in(upload: Upload, group: str) -> QuerySet[MailingRow]:
    if not upload.is_confirmed:
        return forecast.in_group(upload, group)
    return forecast.absent_from(upload) if group == _ABSENT else upload.rows.filter(change=group)


def _masked(row: MailingRow, plaintext: Plaintext | None) -> str:
    if not plaintext:
        return "No longer kept"
    recipient = plaintext.metadata
    # A rejected row's address is kept as it was typed, and masking needs a real one.
    keys = {"email": row.email_key or row.notice_id, "phone": row.sms_key or row.notice_id}
    addresses = [mask(recipient[name]) for name, key in keys.items() if key and name in recipient]
    their_id = [f"id {mask_id(recipient['recipient_id'])}"] if "recipient_id" in recipient else []
    return ", ".join([*(addresses or ["No usable address"]), *their_id])


def _differences(now: Plaintext | None, before: Plaintext | None) -> list[str]:
    """The names of what differs, as far as both rows are known. A rejected row keeps no data."""
    if not (now and before):
        return []
    names = [
        label
        for name, label in _OF_RECIPIENT.items()
        if now.metadata.get(name, "").lower() != before.metadata.get(name, "").lower()
        # A notice that stands in for its row has a zone even if the row gave none.
        and (name != "time_zone" or name in now.metadata or "cells" in before.contents)
    ]
    data, earlier = now.contents.get("data"), before.contents.get("data")
    if data and earlier:
        names += [name for name in data | earlier if data.get(name) != earlier.get(name)]
    return names


class ChoicesView(ActionView):
    permission = Permission.PREPARE_MAILINGS
    model = Upload
    back = "mailing-file"
    heading, verb = "Choose what this file does", "Check the rows again"
    consequence = (
        "You then see what would become of each row. Nothing is sent until a second person confirms."
    )

    def get_obstacle(self) -> str:
        return services.obstacle_to_choosing(self.object, self.person)

    def get_form(self, form_class: Any = None) -> ChoicesForm:
        return ChoicesForm(self.object, **self.get_form_kwargs())

    def act(self, form: ChoicesForm) -> HttpResponse:
        upload = services.match(
            self.object.id, Matching(**self.object.matching), form.choices(), by=self.person
        )
        return redirect("mailing-file", upload.id)
