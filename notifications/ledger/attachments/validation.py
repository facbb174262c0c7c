"""Checks and decodes the files that a caller posts, and refuses an email too large for its provider."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from notifications.content import images
from notifications.content.attachments import TYPES, File, Name, check_together, spell_size
from notifications.content.catalogue import CompiledRevision
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.ledger import provider_registry
from notifications.ledger.routing import snapshot
from notifications.providers import mail

FIELD = "attachments"


class GivenFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name = Field(
        examples=["statement.txt"], description=f"Its ending gives the type: one of {', '.join(TYPES)}."
    )
    content: str = Field(repr=False, examples=["SGVsbG8K"], description="The file's bytes, as base64.")


def with_file_hashes(raw: dict[str, Any]) -> dict[str, Any]:
    """The request with a hash in place of each file, so that files count in its fingerprint and not in its size."""

    def shortened(file: object) -> object:
        if isinstance(file, dict) and isinstance(content := file.get("content"), str):
            return {**file, "content": hashlib.sha256(content.encode(errors="replace")).hexdigest()}
        return file

    files = raw[FIELD]
    return {**raw, FIELD: [*map(shortened, files)] or None} if isinstance(files, list) else raw


def check_allowed(revision: CompiledRevision, *, has_files: bool, by_email: bool) -> None:
    rule = revision.renderer.document.caller_attachments
    if has_files and rule == "refused":
        raise Refused(f"{revision.label} is not approved to take attachments from callers.", field=FIELD)
    if has_files and not by_email:
        raise Refused(
            "Attachments go only by email, so this notice needs an email address.", field="to.email"
        )
    if by_email and not has_files and rule == "required":
        raise Refused("This template's email needs at least one attachment.", field=FIELD)


def attach(files: Sequence[GivenFile], email: dict[str, Any] | None, revision: CompiledRevision) -> bytes:
    """List these files in the email's content, after the revision's own. Returns their bytes, end to end."""
    check_allowed(revision, has_files=bool(files), by_email=email is not None)
    if not (files and email):
        return b""
    fixed = email.get(FIELD, [])
    described, contents = [], []
    for position, file in enumerate(files):
        try:
            contents.append(_decode(file.content))
            described.append(File.of(file.name, contents[-1]))
        except ValueError as error:
            raise Refused(f"{error}.", field=f"{FIELD}.{position}.content") from None
    try:
        check_together(
            [*(File(name=e["name"], size=e["size"], sha256=e["sha256"]) for e in fixed), *described]
        )
    except ValueError as error:
        counted = ", counting the template's own" if fixed else ""
        raise Refused(f"{error}{counted}.", field=FIELD) from None
    email[FIELD] = [*fixed, *(file.entry(fixed=False) for file in described)]
    return b"".join(contents)


def _decode(text: str) -> bytes:
    try:
        # The `base64` command and many libraries break their lines.
        return base64.b64decode(text.replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise ValueError("This must be standard base64, with its padding and no data: prefix") from None


def check_size(
    email: Mapping[str, Any], template_id: int, read_routing: Callable[[], snapshot.RoutingSnapshot]
) -> None:
    files = (*email["attachments"], *images.entries(email))
    size = mail.encoded_size((email["text"], email["html"]), (each["size"] for each in files))
    if all(size <= provider.largest_mail for provider in provider_registry.providers().values()):
        return
    routing = read_routing()
    choice = routing.choose(template_id, Channel.EMAIL)
    if choice and size > (limit := routing.providers[choice.provider].largest_mail):
        raise Refused(
            f"With its attachments the email has {spell_size(size)} once encoded, and the provider"
            f" “{choice.provider}” takes at most {spell_size(int(limit))}.",
            field="attachments",
        )


def check_revision_size(revision: CompiledRevision) -> None:
    """Refuse a revision whose own files make the email too large in any language."""
    document = revision.renderer.document
    if document.attachments:
        sample = next(iter(document.samples.values()))
        for locale in filter(document.attachments_for, document.wording):
            email = revision.renderer.render(Channel.EMAIL, sample, locale=locale, zone="UTC")
            check_size(email, revision.template_id, snapshot.read)
