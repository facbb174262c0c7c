"""The first notice of a checked file in each language, for those who answer for the file."""

from typing import Any
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.content.catalogue import Compiled
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.mailings import services
from notifications.mailings.models import Upload
from notifications.mailings.uploads.matching import ADDRESSES


def first_notices(upload: Upload, *, by: Actor) -> dict[str, dict[str, Any]]:
    """The content by locale and channel. It holds a recipient's data, so it goes on the audit trail."""
    assert upload.revision_id
    locales = {UUID(each["sample"]): locale for locale, each in upload.counts.get("languages", {}).items()}
    if rows := decrypt_records(locales, contents=True):
        services.record(by, "previewed", upload.mailing, file=str(upload.id))
    revision = catalogue.compiled(upload.revision_id)
    return {locales[key]: _rendered(revision, row) for key, row in rows.items()}


def _rendered(revision: Compiled, row: Plaintext) -> dict[str, Any]:
    """Only the channels that it has an address for, since no other was checked."""
    locale, zone = row.metadata.get("locale", ""), row.metadata.get("time_zone", Instance.current().time_zone)
    return {
        str(channel): revision.renderer.render(channel, row.contents["data"], locale=locale, zone=zone)
        for channel in revision.channels
        if ADDRESSES[channel] in row.metadata
    }
