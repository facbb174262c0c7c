"""Turns a request into a rendered, hashed notice. Nothing is stored here."""

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from notifications.accounts.models import Instance
from notifications.content.catalogue import CompiledRevision
from notifications.core.addresses import recipient_key
from notifications.core.audit.services import Actor
from notifications.core.enums import Channel
from notifications.core.ids import new_id
from notifications.ledger import unsubscribe_links
from notifications.ledger.attachments import validation
from notifications.ledger.intake.requests import NoticeRequest, RequestIdentity, reference_hash
from notifications.ledger.intake.validation import RequestValidator
from notifications.ledger.rules.enums import PRIORITIES
from notifications.ledger.rules.records import Notice


@dataclass(slots=True)
class PreparedNotice:
    notice: Notice
    metadata: dict[str, Any]
    contents: dict[str, Any]
    # The caller's attachments, end to end.
    files: bytes = b""


def content_hash(salt: str, content: dict[str, Any]) -> bytes:
    """Salted, so that a six-digit code cannot be found by trying them all."""
    return hashlib.sha256(salt.encode() + orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).digest()


def prepare(
    request: NoticeRequest,
    identity: RequestIdentity,
    revision: CompiledRevision,
    *,
    instance: Instance,
    by: Actor,
    now: datetime,
    is_test: bool = False,
) -> PreparedNotice:
    """Render every channel that the notice may use. Nothing is rendered later."""
    validator = RequestValidator(request, instance, now)
    for fault in validator.faults(revision):
        raise fault
    addresses, zone, send_at = validator.addresses, validator.zone, validator.send_at
    lifetime = revision.policy.expires_after
    expires_at = min(
        filter(None, (request.expires_at, send_at + lifetime if lifetime else None)), default=None
    )
    link = ""
    if revision.policy.category == "optional":
        link = unsubscribe_links.for_body(
            identity.key_hash, next(c for c in revision.channels if c in addresses)
        )
    renderer = revision.renderer
    locale = request.locale or ""
    salt = os.urandom(16).hex()
    content = {
        channel: {
            "to": address,
            **renderer.render(channel, request.data, locale=locale, zone=zone, unsubscribe_url=link),
        }
        for channel, address in addresses.items()
        if channel in revision.channels
    }
    files = b""
    if is_test:
        _mark_as_test(content)
    elif request.attachments or renderer.document.caller_attachments == "required":
        files = validation.attach(request.attachments or (), content.get("email"), revision)
    email, sms = addresses.get("email"), addresses.get("sms")
    notice = Notice(
        id=new_id(now),
        key_hash=identity.key_hash,
        fingerprint=identity.fingerprint,
        template_id=revision.template_id,
        revision_id=revision.id,
        created_at=now,
        actor_id=by.id,
        actor_name=by.name,
        locale=renderer.document.locale_for(locale),
        time_zone=zone,
        priority=PRIORITIES[revision.policy.priority],
        send_at=send_at,
        is_test=is_test,
        expires_at=expires_at,
        replaces_id=request.replaces,
        email_key=recipient_key(email) if email else None,
        sms_key=recipient_key(sms) if sms else None,
        email_hash=content_hash(salt, content["email"]) if "email" in content else None,
        sms_hash=content_hash(salt, content["sms"]) if "sms" in content else None,
        reference_key=reference_hash(request.reference) if request.reference else None,
        recipient_id_key=reference_hash(request.recipient_id) if request.recipient_id else None,
    )
    metadata = {
        "to": addresses,
        "idempotency_key": request.idempotency_key,
        "triggered_by": request.triggered_by,
        "recipient_id": request.recipient_id,
        "reference": request.reference,
    }
    contents: dict[str, Any] = {"salt": salt, "data": request.data, "locale": locale, **content}
    # Kept for trying a new revision on. Only a program will pin the same again: a mailing takes the new one.
    if (request.revision or request.contract_hash) and by.kind == "api_key":
        contents["pins"] = {"label": request.revision, "contract_hash": request.contract_hash}
    return PreparedNotice(notice, metadata, contents, files)


def _mark_as_test(content: dict[str, dict[str, str]]) -> None:
    for channel, parts in content.items():
        part = "subject" if channel == Channel.EMAIL else "text"
        parts[part] = f"TEST: {parts[part]}"
