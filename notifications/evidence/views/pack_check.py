"""Checking a pack, for those who have no command line."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from notifications.core.encryption import keyring
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.evidence.packs.checker import check_upload
from notifications.evidence.seals import signatures

# A page has to answer while someone waits.
MOST_BYTES = 64 * 1024 * 1024


class PackForm(forms.Form):
    pack = forms.FileField(
        help_text=f"The zip file, of up to {MOST_BYTES >> 20} MiB when unpacked.",
        error_messages={"required": "Choose a file.", "empty": "The file is empty."},
    )


@requires(Permission.REVEAL)
def check(request: HttpRequest) -> HttpResponse:
    form, verdict = PackForm(posted(request), request.FILES or None), None
    if form.is_valid():
        with refusals_shown_on(form):
            verdict = check_upload(form.cleaned_data["pack"], MOST_BYTES)
    fingerprint = signatures.fingerprint(signatures.public_key(keyring.in_force("signing")))
    return render(
        request, "evidence/check_pack.html", {"form": form, "verdict": verdict, "fingerprint": fingerprint}
    )
