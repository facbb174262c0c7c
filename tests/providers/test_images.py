"""What every email adapter promises about inline images, checked against the sandbox."""

from email import message_from_bytes

import httpx
import pytest

from notifications.core.enums import State
from notifications.providers.adapters import postmark, smtp_mime
from notifications.providers.base import Attachment, InlineImage, Message
from tests.providers.support import EMAIL_KINDS

IMAGES = [
    InlineImage("logo.png", "image/png", "a1@inline.png", b"\x89PNG\r\n.\r\n--" + bytes(range(256)) * 40),
    InlineImage("seal.gif", "image/gif", "b2@inline.gif", b"GIF89a"),
]
HTML = '<img src="cid:a1@inline.png"><img src="cid:b2@inline.gif">'
TERMS = Attachment("terms.pdf", "application/pdf", b"%PDF-1.7")


def facts(images):
    return [(each.content_id, each.type, each.content) for each in images]


@pytest.mark.parametrize("kind", [*EMAIL_KINDS, "smtp"])
def test_images_arrive_inline_and_apart_from_attachments(kind, connect, box):
    mailer = connect(kind, **({"port": box.smtp_port} if kind == "smtp" else {}))
    for files in ([], [TERMS]):
        assert (
            mailer.send(mailer.message(html=HTML, images=IMAGES, attachments=files)).state == State.ACCEPTED
        )
        taken = box.received()[-1]
        assert (facts(taken.images), taken.html.strip()) == (facts(IMAGES), HTML)
        assert [each.name for each in taken.attachments] == [each.name for each in files]


def test_a_postmark_batch_carries_them_and_counts_their_size(connect, box, monkeypatch):
    monkeypatch.setattr(postmark, "LARGEST_BATCH_BYTES", 50_000)
    driver = connect("postmark", batch=4)
    messages = [driver.message(html=HTML, images=IMAGES) for _ in range(4)]
    driver.run(driver.provider.send(messages))
    assert ([facts(each.images) for each in box.received()], box.requests("send")) == ([facts(IMAGES)] * 4, 2)
    assert driver.provider._payload(messages[0])["Attachments"][0]["ContentID"] == "cid:a1@inline.png"


def test_mime_relates_them_to_the_html_part_alone():
    message = Message(
        "r", "a@example.com", "Hi", "b@example.com", html=HTML, images=IMAGES, attachments=[TERMS]
    )
    written = smtp_mime.compose(message, "r@example.com")
    mail = message_from_bytes(written)
    parts = [part.get_content_subtype() for part in mail.walk()]
    assert parts == ["mixed", "alternative", "plain", "related", "html", "png", "gif", "pdf"]
    assert not any(part.defects for part in mail.walk())
    assert b"\n" not in written.replace(b"\r\n", b"") and max(map(len, written.splitlines())) < 200


def test_the_sandbox_shows_them(connect, box):
    driver = connect("postmark")
    driver.send(driver.message(html=HTML, images=IMAGES, attachments=[TERMS]))
    with httpx.Client(base_url=box.url, trust_env=False) as client:
        [listed] = client.get("/messages.json").json()["messages"]
        assert [file["name"] for file in listed["attachments"]] == [TERMS.name]
        url = listed["images"][0]["url"]
        image, html = client.get(url), client.get("/html/1")
        assert (image.content, image.headers["Content-Type"]) == (IMAGES[0].content, "image/png")
        assert f'<img src="{url}"' in html.text and f'<img src="{url}"' in client.get("/").text
        assert html.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
        assert client.get("/html/2").status_code == 404
