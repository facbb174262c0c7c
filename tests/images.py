"""Templates with images."""

import base64
from pathlib import Path

from django.db import transaction

from notifications import content
from notifications.content import image_storage
from notifications.content.images import image_file
from notifications.content.services import releases
from tests.content.documents import approve, document, submitted

LOGO = Path(content.__file__).with_name("demo_logo.png").read_bytes()
LOGO_URL = f"data:image/png;base64,{base64.b64encode(LOGO).decode()}"
REMOTE = "https://example.com/banner.png"


@transaction.atomic
def release(world, logo=LOGO, *, policy=None, **more):
    """Release `security-alert` with a logo and a remote image, by email and then by SMS."""
    file = image_file("logo.png", logo)
    image_storage.store([file], {file.sha256: logo})
    wording = document(
        f"![Logo](image:logo.png)\n\nDear {{{{ name }}}}\n\n![Banner]({REMOTE})",
        sms="Hello {{ name }}",
        images=[file.model_dump()],
        policy={"poll_after": ["2s", "3s"], **(policy or {})},
        **more,
    )
    revision = approve(world, submitted(world, wording))
    releases.release(revision, by=world.person("approver"))
    return revision


def shown(world):
    """For each message that arrived, the images that its HTML refers to."""
    return [
        [image.content for image in each.images if f'src="cid:{image.content_id}"' in each.html]
        for each in world.sandbox.received()
    ]
