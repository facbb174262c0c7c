from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core import sql
from notifications.core.addresses import mask
from notifications.core.audit.models import AuditEvent
from notifications.core.downloads import download
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.enums import UNSETTLED
from notifications.core.forms import ReasonForm, posted, refusals_as_messages, refusals_shown_on
from notifications.core.ids import parse_id
from notifications.core.permissions import Permission, requires
from notifications.evidence.views import retention
from notifications.ledger.models import Notice
from notifications.recipients import erasure
from notifications.recipients.data_subjects import DataSubject
from notifications.recipients.selectors import keys_of

_MOST_ADDRESSES = 20


class FindForm(forms.Form):
    address = forms.CharField(
        label="Email address or phone number", widget=forms.SearchInput({"autocomplete": "off"})
    )


def _joined(keys: Iterable[UUID]) -> str:
    return ".".join(key.hex for key in keys)


def _subject(text: str) -> DataSubject:
    keys = [parse_id(part) for part in text.split(".")]
    if not all(keys) or len(keys) > _MOST_ADDRESSES:
        raise Http404
    return DataSubject(tuple(dict.fromkeys(filter(None, keys))))


@requires(Permission.ADMINISTER)
def find(request: HttpRequest) -> HttpResponse:
    form = FindForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("data-subject", _joined(keys_of(form.cleaned_data["address"], field="address")))
    return render(request, "recipients/privacy.html", {"form": form, **retention.overview()})


def _summary(subject: DataSubject) -> dict[str, Any]:
    addresses, own = subject.addresses(), subject.notices.count()
    erasures = AuditEvent.objects.filter(action="recipient.erased", object_id__in=[*map(str, subject.keys)])
    return {
        "keys": _joined(subject.keys),
        "name": ", ".join(mask(addresses[key]) for key in subject.keys if key in addresses) or "this person",
        "others": [
            (mask(address), _joined([*subject.keys, key]))
            for key, address in addresses.items()
            if key not in subject.keys
        ],
        "notices": own,
        "linked": len(subject.notice_ids) - own,
        "readable": EncryptedRecord.objects.filter(id__in=sql.among(subject.notice_ids)).count(),
        "unsettled": Notice.objects.filter(
            id__in=sql.among(subject.notice_ids), status__in=UNSETTLED
        ).count(),
        "suppressions": len(subject.suppressions),
        "held": bool(subject.holds()),
        "erased": erasures.order_by("id").last(),
    }


@requires(Permission.ADMINISTER)
def held_on(request: HttpRequest, keys: str) -> HttpResponse:
    return render(request, "recipients/data_subject.html", _summary(_subject(keys)))


@requires(Permission.ADMINISTER)
@require_POST
def export(request: HttpRequest, keys: str) -> HttpResponseBase:
    with refusals_as_messages(request):
        return download(_subject(keys).export(by=signed_in(request).actor), "personal-data.zip")
    return redirect("data-subject", keys)


@requires(Permission.ADMINISTER)
def erase(request: HttpRequest, keys: str) -> HttpResponse:
    subject, form = _subject(keys), ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(
                "job", erasure.start(subject, reason=form.cleaned_data["reason"], by=signed_in(request)).id
            )
    summary = _summary(subject)
    context = {
        "heading": f"Erase {summary['name']}",
        "consequence": "This cannot be undone. Their addresses, data, content, notes and raw replies are destroyed."
        f" Notices affected: {summary['readable']:,}, of which {summary['unsettled']:,} will be closed unsettled."
        " What happened to each notice stays on record, and their suppressions still block.",
        "form": form,
        "verb": "Erase for good",
        "kind": "danger",
        "back": reverse("data-subject", args=[keys]),
    }
    return render(request, "console/confirm.html", context)
