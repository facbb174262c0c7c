"""Turns a request into a rendered, hashed notice. Nothing is stored here."""

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.conf import settings

from notifications.accounts.models import Instance
from notifications.audit.services import Actor
from notifications.content.catalogue import Compiled
from notifications.foundation.errors import Refused
from notifications.foundation.ids import new_id
from notifications.foundation.terms import Channel
from notifications.foundation.zones import normalise_zone
from notifications.ledger import unsubscribe_links
from notifications.ledger.accepting.requests import Addresses, Identity, NoticeRequest, reference_hash
from notifications.ledger.attachments import given
from notifications.ledger.rules.records import Notice
from notifications.recipients.addresses import normalise_email, normalise_phone, recipient_key

PRIORITIES = {"urgent": 0, "normal": 1, "bulk": 2}
_FURTHEST_AHEAD = timedelta(days=5 * 366)
_ADDRESS_FIELDS = {Channel.EMAIL: "to.email", Channel.SMS: "to.phone"}


@dataclass(slots=True)
class Prepared:
    notice: Notice
    label: dict[str, Any]
    contents: dict[str, Any]
    # The caller's attachments, end to end.
    files: bytes = b""


def content_hash(salt: str, content: dict[str, Any]) -> bytes:
    """Salted, so that a six-digit code cannot be found by trying them all."""
    return hashlib.sha256(salt.encode() + orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).digest()


def prepare(
    request: NoticeRequest,
    identity: Identity,
    revision: Compiled,
    *,
    instance: Instance,
    by: Actor,
    now: datetime,
    is_test: bool = False,
) -> Prepared:
    """Render every channel that the notice may use. Nothing is rendered later."""
    check_pins(revision, request.revision, request.contract_hash)
    addresses = _addresses(request.to, revision, instance)
    zone = normalise_zone(request.time_zone, field="time_zone") if request.time_zone else instance.time_zone
    link = ""
    if revision.policy.category == "optional":
        _check_unsubscribe(addresses, revision)
        link = unsubscribe_links.for_body(
            identity.key_hash, next(c for c in revision.channels if c in addresses)
        )
    send_at, expires_at = times(request, revision, now)
    renderer = revision.renderer
    renderer.contract.check(request.data)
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
        files = given.attach(request.attachments or (), content.get("email"), revision)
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
    label = {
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
    return Prepared(notice, label, contents, files)


def check_pins(released: Compiled, label: str | None = None, contract_hash: str | None = None) -> None:
    if label and label not in (released.label, released.label.partition("@")[2]):
        raise Refused(f"The released revision is {released.label}, not the one pinned.", field="revision")
    if contract_hash and contract_hash.lower() != released.contract_hash:
        raise Refused(
            f"The released revision, {released.label}, has another contract: {released.contract_hash}.",
            field="contract_hash",
        )


def _mark_as_test(content: dict[str, dict[str, str]]) -> None:
    for channel, parts in content.items():
        part = "subject" if channel == Channel.EMAIL else "text"
        parts[part] = f"TEST: {parts[part]}"


def _addresses(to: Addresses, revision: Compiled, instance: Instance) -> dict[str, str]:
    addresses = {}
    if to.email and to.email.strip():
        addresses["email"] = normalise_email(to.email, field="to.email")
    if to.phone and to.phone.strip():
        addresses["sms"] = normalise_phone(to.phone, instance.default_country, field="to.phone")
    check_reachable(addresses, revision)
    return addresses


def check_reachable(addresses: dict[str, str], revision: Compiled) -> None:
    if not any(channel in addresses for channel in revision.channels):
        needed = [_ADDRESS_FIELDS[channel] for channel in revision.channels]
        raise Refused(
            f"This template needs {' or '.join(needed)}.", field=needed[0] if len(needed) == 1 else "to"
        )


def _check_unsubscribe(addresses: dict[str, str], revision: Compiled) -> None:
    if Channel.EMAIL in addresses and Channel.EMAIL in revision.channels and not settings.PUBLIC_URL:
        raise Refused(
            "Optional mail needs an unsubscribe link, and this instance has no public address."
            " Set NOTICELEDGER_URL.",
            field="template",
        )


def times(request: NoticeRequest, revision: Compiled, now: datetime) -> tuple[datetime, datetime | None]:
    send_at = request.send_at or now
    if send_at > now + _FURTHEST_AHEAD:
        raise Refused("A notice is scheduled at most five years ahead.", field="send_at")
    if request.send_at and request.expires_at and request.expires_at <= send_at:
        raise Refused("The notice would expire before it is due to be sent.", field="expires_at")
    lifetime = revision.policy.expires_after
    return send_at, min(
        filter(None, (request.expires_at, send_at + lifetime if lifetime else None)), default=None
    )
