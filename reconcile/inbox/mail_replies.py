"""What a person's own mail in the bounce mailbox asks for, apart from the notice that it quotes."""

import re
from email.utils import parseaddr
from typing import NamedTuple

from notifications.core.enums import Channel
from notifications.suppression.replies.classifier import MAX_LENGTH, Meaning, classify, mentions_stopping
from reconcile.bounces.mime import take_apart

# Where the quoted notice or a signature begins. An attribution has a date or an address, and ends in a colon.
_END_OF_OWN_WORDS = re.compile(
    r"(?im)^[ \t]{0,9}(?:>|--$|[-_]{4}|sent from my |(?:from|von|de|da|van|от|发件人|差出人) ?[:：]"
    r"|(?=.{0,200}(?:@|\d{4})).{1,200}[:：]$|on .{0,200}\d{4}.{0,200}\n.{0,200}wrote:$)"
)
# Bulk mail says "unsubscribe" too, but at its end.
_OPENING = 300


class MailReply(NamedTuple):
    meaning: Meaning
    sender: str
    text: str


def read_reply(raw: bytes, *, answers_a_notice: bool) -> MailReply | None:
    """None for a mail that needs nobody. One that answers no notice counts only if it speaks of stopping."""
    mail = take_apart(raw)
    if mail.fields:
        return None
    subject, end = mail.header("subject"), _END_OF_OWN_WORDS.search(mail.text)
    text = mail.text[: end.start() if end else None].strip()
    meaning = classify(text, Channel.EMAIL)
    if meaning in (Meaning.HARMLESS, Meaning.UNCLEAR) and classify(subject, Channel.EMAIL) is Meaning.STOP:
        meaning = Meaning.STOP if meaning is Meaning.HARMLESS or not text else Meaning.UNCLEAR
        text = f"{subject}\n{text}".strip()
    if meaning is Meaning.HARMLESS:
        return None
    if not (answers_a_notice or meaning is Meaning.STOP or mentions_stopping(text[:_OPENING])):
        return None
    return MailReply(meaning, parseaddr(mail.header("from"))[1], text[:MAX_LENGTH])
