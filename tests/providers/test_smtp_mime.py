"""Headers that any mail program can read back."""

import re
from email import message_from_bytes
from email.header import decode_header, make_header

from hypothesis import example, given, settings
from hypothesis import strategies as st

from notifications.providers import mail
from notifications.providers.adapters import smtp_mime
from notifications.providers.base import Attachment, Message

WORDS = st.text(
    st.characters(categories=("L", "N", "So"), include_characters=" ,;'=_."), min_size=1, max_size=70
)
NAMES = WORDS.map(str.strip).filter(lambda name: not name.isascii())


def as_read(value):
    return str(make_header(decode_header(value)))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(name=NAMES, subject=NAMES, file=NAMES)
@example(name="Служба уведомлений клиентов банка", subject="通知" * 60, file="Gebühren März")
def test_encoded_words_are_short_and_give_the_text_back(name, subject, file):
    mailbox, attachment = f"{name} <a@example.com>", Attachment(f"{file}.pdf", "application/pdf", b"%PDF")
    message = Message("0" * 32, "b@example.com", "Text", mailbox, mailbox, subject, attachments=[attachment])
    content = smtp_mime.compose(message, "id@example.com")
    assert all(len(line) <= 76 for line in content.split(b"\r\n") if b"=?" in line)
    assert max(map(len, content.split(b"\r\n"))) <= 998
    parsed = message_from_bytes(content)
    assert [as_read(parsed[each]) for each in ("From", "Reply-To", "Subject")] == [mailbox, mailbox, subject]
    part = parsed.get_payload(1)
    assert "filename*=utf-8''" in part["Content-Disposition"]
    assert as_read(part.get_param("name")) == part.get_filename() == attachment.name
    # SES takes the header as one line.
    assert all(len(word) <= 75 for word in re.split(" ", mail.ascii_mailbox(mailbox)))


def test_a_name_that_looks_encoded_arrives_as_typed():
    mailbox = "=?utf-8?q?Bank?= <a@example.com>"
    assert as_read(mail.ascii_mailbox(mailbox)) == mailbox


def test_a_long_name_is_divided_between_its_words():
    name = "Служба уведомлений клиентов банка"
    words = mail.ascii_mailbox(f"{name} <a@example.com>").split()[:-1]
    assert list(map(as_read, words)) == ["Служба уведомлений ", "клиентов банка"]
