import pytest

from tests.reconcile.bounces.mails import DAEMON, FAILED, multipart, part, read, read_prose, reasons

TWO_RECIPIENTS = [
    "<x@example.com>:\nRemote host said: 550 no such user\n\n<y@example.com>:\n552 over quota\n",
    "  x@example.com\n    Unrouteable address\n  y@example.com\n    mailbox is full\n",
    "Recipient: <x@example.com>\nReason: unknown user\nRecipient: <y@example.com>\nReason: over quota\n",
    "... while talking to a.example.com.:\n<<< 550 no such user\n550 5.1.1 <x@example.com>... User unknown\n"
    "... while talking to b.example.com.:\n<<< 550 over quota\n550 5.1.1 <y@example.com>... User unknown\n",
]


@pytest.mark.parametrize("text", TWO_RECIPIENTS)
def test_each_recipient_has_its_own_reason(text):
    assert reasons(read_prose(text)) == {
        "x@example.com": "invalid_recipient",
        "y@example.com": "mailbox_full",
    }


@pytest.mark.parametrize("layout", ["Host unknown\n\n{}", "{}\n\nHost unknown"])
def test_a_bare_list_shares_one_cause(layout):
    reading = read_prose(layout.format("x@example.com\ny@example.com"))
    assert reasons(reading) == dict.fromkeys(("x@example.com", "y@example.com"), "invalid_recipient")


@pytest.mark.parametrize(
    "text",
    [
        "target@example.net\n  (ultimately generated from x@example.com)\n  550 no such user",
        "<target@example.net> (expanded from\n  <x@example.com>): 550 no such user",
        "an undisclosed address\n  (generated from x@example.com)\n  550 no such user",
        "<target@example.net>: 550 no such user",
    ],
)
def test_a_dead_forwarding_target_is_not_the_recipient(text):
    reading = read_prose(text)
    assert reading.reason == "invalid_recipient"
    assert (reading.about("x@example.com").kind, reading.about("x@example.com").suppress) == ("bounce", False)


def test_contacts_and_our_own_address_are_not_recipients():
    text = "Please send mail to help@example.net\n\nx@example.com: 550 no user\nbounces@example.org"
    assert list(reasons(read_prose(text))) == ["x@example.com"]


@pytest.mark.parametrize(
    "opening",
    [
        "--- Below this line is a copy of the message.\n",
        "Original message follows.\n",
        "Received: by example.net\n",
        "From: notices@example.org\nTo: x@example.com\nSubject: User unknown\n",
    ],
)
def test_the_returned_original_has_no_say(opening):
    reading = read_prose(f"x@example.com\n\n{opening}\nYour account does not exist. 550 5.1.1")
    assert (reading.kind, reading.reason) == ("bounce", "unknown")


def test_a_quoted_reply_outranks_the_words_around_it():
    text = "Perhaps the mailbox is full.\n\nx@example.com: 550 no such user\n\nYour quota is used up."
    assert read_prose(text).suppress


def test_an_explanation_may_follow_a_summary_of_the_original():
    assert read_prose("From: a@example.org\nSubject: Over quota\n\nReason: 550 no such user").suppress


def test_a_disabled_account_outranks_the_quoted_reply():
    assert read_prose("The account is disabled.\n\nx@example.com: 550 user unknown").disabled


def test_html():
    page = "<style>p {quota: 0}</style><p>x@example.com:<br>The address wasn&#39;t <b>found</b>.</p>"
    assert reasons(read(multipart(part("text/html", page, "base64")))) == {
        "x@example.com": "invalid_recipient"
    }


def test_the_declared_charset_is_used():
    text = "宛先が存在しません".encode("iso-2022-jp").decode()
    assert read(DAEMON + part("text/plain; charset=iso-2022-jp", text)).suppress


@pytest.mark.parametrize(
    ("headers", "text", "kind"),
    [
        ("Auto-Submitted: auto-replied", "550 5.1.1 user unknown", "autoreply"),
        (
            "From: admin@example.com\nAuto-Submitted: auto-replied",
            "Mail is not delivered to me.",
            "autoreply",
        ),
        ("From: postmaster@example.com\nSubject: Out of office", "550 5.1.1", "autoreply"),
        ("Subject: Automatic reply: Delivery failed", "This address is no longer valid.", "autoreply"),
        ("From: x@example.com\nSubject: Re: Delivery failed", "550 5.1.1 user unknown", "not_bounce"),
        ("From: x@example.com\nSubject: Delivery failed", "Where is my parcel?", "not_bounce"),
        ("From: postmaster@example.com\nSubject: Welcome", "Hello.", "not_bounce"),
        (DAEMON, "It has not yet been delivered: 550 user unknown", "delayed"),
        ("From: <>\nSubject: Warning: message 1 delayed 24 hours", "Host not found", "delayed"),
        ("From: <>\nSubject: Delivery report", "It was successfully delivered.", "delivered"),
        ("From: <>\nSubject: Delivery report", "It was successfully relayed.", "not_bounce"),
        ("From: no-reply@example.net", f"{FAILED}The mailbox is full.", "bounce"),
        ("From: list-admin@example.net", "You are not a member of this list.", "bounce"),
        ("Subject: Fwd: Returned mail", "> It could not be delivered:\n> 552 over quota", "bounce"),
    ],
)
def test_kinds_that_suppress_nobody(headers, text, kind):
    reading = read(f"{headers.strip()}\n\n{text}")
    assert (reading.kind, reading.suppress) == (kind, False)
