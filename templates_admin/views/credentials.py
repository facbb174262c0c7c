"""Asks for a credential between a posted signature and its signing. What was typed waits, encrypted."""

import secrets
import time
from typing import Any
from uuid import UUID

from allauth.account.adapter import get_adapter
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import urlencode

from notifications.accounts.sessions import last_confirmed_at
from notifications.core import submissions
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.errors import Refused
from notifications.core.models import Submission

_PENDING = "pending_signature"
_PENDING_SECONDS = 600


def _entries_id(request: HttpRequest, finish_url: str) -> UUID:
    """For this session alone, so that no other can change what its credential signs."""
    secret = request.session.setdefault("signing", secrets.token_hex(16))
    return keyed_hash("entries to sign", f"{secret} {finish_url}".encode())


def keep(request: HttpRequest, finish_url: str, entries: dict[str, Any]) -> None:
    submissions.store(_entries_id(request, finish_url), entries)


def kept(request: HttpRequest, finish_url: str) -> dict[str, Any]:
    """What was typed for a signature that was not given after all."""
    row = (
        Submission.objects.filter(id=_entries_id(request, finish_url)).first()
        if "signing" in request.session
        else None
    )
    return (row and submissions.read_content(row)) or {}


def ask(
    request: HttpRequest,
    finish_url: str,
    *,
    title: str,
    hash: str,
    entries: dict[str, Any],
    outcome: str = "",
) -> HttpResponse:
    """Go to the page that asks, and from there to `finish_url`. `outcome` says what happens beside the signing."""
    if not (methods := get_adapter().get_reauthentication_methods(request.user)):
        raise Refused("Your account has no password or second factor to sign with.")
    keep(request, finish_url, entries)
    request.session[_PENDING] = {
        "title": title,
        "hash": hash,
        "outcome": outcome,
        "asked_at": time.time(),
        "next": finish_url,
    }
    return redirect(f"{methods[0]['url']}?{urlencode({'next': finish_url})}")


def take(request: HttpRequest) -> dict[str, Any] | None:
    """At the `finish_url`, once: the entries. A credential given before they were posted does not count."""
    pending = request.session.pop(_PENDING, None)
    if not pending or pending["next"] != request.path:
        return None
    if not time.time() - _PENDING_SECONDS < pending["asked_at"] <= last_confirmed_at(request):
        return None
    row = Submission.objects.filter(id=_entries_id(request, request.path)).first()
    entries: dict[str, Any] | None = submissions.read_content(row) if row else None
    Submission.objects.filter(id=_entries_id(request, request.path)).delete()
    return entries
