"""The pages that find, export and erase what is held on a person. Their URLs hold keyed hashes, never an address."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from notifications.core import sql
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.addresses import mask
from notifications.core.downloads import download
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.enums import UNSETTLED
from notifications.core.forms import ReasonForm
from notifications.core.ids import parse_id
from notifications.core.permissions import Permission, requires
from notifications.evidence import retention
from notifications.ledger.models import Notice
from notifications.ledger.recipients import keys_of
from notifications.recipients import erasure
from notifications.recipients.data_subjects import DataSubject
from notifications.recipients.forms import FindForm

_MOST_ADDRESSES = 20


def _to_url(keys: Iterable[UUID]) -> str:
    return ".".join(key.hex for key in keys)


def _from_url(text: str) -> DataSubject:
    keys = [parse_id(part) for part in text.split(".")]
    if not all(keys) or len(keys) > _MOST_ADDRESSES:
        raise Http404
    return DataSubject(tuple(dict.fromkeys(filter(None, keys))))


def _summary(subject: DataSubject) -> dict[str, Any]:
    addresses, own = subject.addresses(), subject.notices.count()
    notice_ids = sql.among(subject.notice_ids)
    return {
        "keys": _to_url(subject.keys),
        "name": ", ".join(mask(addresses[key]) for key in subject.keys if key in addresses) or "this person",
        "others": [
            (mask(address), _to_url([*subject.keys, key]))
            for key, address in addresses.items()
            if key not in subject.keys
        ],
        "notices": own,
        "linked": len(subject.notice_ids) - own,
        "readable": EncryptedRecord.objects.filter(id__in=notice_ids).count(),
        "unsettled": Notice.objects.filter(id__in=notice_ids, status__in=UNSETTLED).count(),
        "suppressions": len(subject.suppressions),
        "held": bool(subject.holds()),
        "erased": subject.last_event("recipient.erased"),
    }


class PrivacyView(ActionView):
    """Finds a person by an address, and lists the retention periods."""

    permission, form_class, template_name = Permission.ADMINISTER, FindForm, "recipients/privacy.html"
    repeatable = True

    def act(self, form: FindForm) -> HttpResponse:
        return redirect("data-subject", _to_url(keys_of(form.cleaned_data["address"], field="address")))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | retention.overview()


@requires(Permission.ADMINISTER)
def data_subject(request: HttpRequest, keys: str) -> HttpResponse:
    return render(request, "recipients/data_subject.html", _summary(_from_url(keys)))


class ExportView(ButtonView):
    permission, back, repeatable = Permission.ADMINISTER, "data-subject", True

    def get_object(self) -> DataSubject:
        return _from_url(self.kwargs["keys"])

    def act(self, form: forms.Form) -> HttpResponseBase:
        return download(self.object.export(by=self.actor), "personal-data.zip")


class EraseView(ActionView):
    permission, form_class, back = Permission.ADMINISTER, ReasonForm, "data-subject"
    heading, verb, kind = "Erase {view.summary[name]}", "Erase for good", "danger"
    consequence = (
        "This cannot be undone. Their addresses, data, content, notes and raw replies are destroyed. Notices"
        " affected: {view.summary[readable]:,}, of which {view.summary[unsettled]:,} will be closed unsettled."
        " What happened to each notice stays on record, and their suppressions still block."
    )

    @cached_property
    def summary(self) -> dict[str, Any]:
        return _summary(self.object)

    def get_object(self) -> DataSubject:
        return _from_url(self.kwargs["keys"])

    def get_state(self) -> object:
        return [self.object.notice_ids, self.object.last_event("erasure.requested")]

    def act(self, form: ReasonForm) -> HttpResponse:
        return redirect(
            "job", erasure.start(self.object, reason=form.cleaned_data["reason"], by=self.person).id
        )
