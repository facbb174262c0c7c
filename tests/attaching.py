"""Templates and requests with attachments."""

import base64

from django.db import transaction

from notifications.content import attachment_storage
from notifications.content.attachments import File
from notifications.content.services import releases, templates
from tests.content.documents import approve, document, submitted

TERMS = ("利用規約.pdf", b"%PDF-1.7 the approved terms \x00\xff")
STATEMENT = ("Выписка.csv", b"secret-balance,1200\r\n")
NOTE = ("note.txt", b"A second file")


def fixed(name, content, locale=None):
    return {**File.of(name, content).model_dump(), "locale": locale}


def given(*files):
    return [{"name": name, "content": base64.b64encode(content).decode()} for name, content in files]


@transaction.atomic
def release(world, *files, callers="optional", policy=None):
    """Release `security-alert` with these files of its own, by email and then by SMS."""
    content = document(
        sms="Hello {{ name }}",
        attachments=[fixed(*file) for file in files],
        caller_attachments=callers,
        policy={"poll_after": ["2s", "3s"], **(policy or {})},
    )
    template_id = templates.Template.objects.get(key="security-alert").pk
    attachment_storage.store(template_id, {File.of(*file).sha256: file[1] for file in files})
    revision = approve(world, submitted(world, content))
    releases.release(revision, by=world.person("approver"))
    return revision


def arrived(world):
    return [[(file.name, file.content) for file in each.attachments] for each in world.sandbox.received()]
