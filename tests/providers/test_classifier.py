import pytest
from hypothesis import given
from hypothesis import strategies as st

from notifications.core.enums import Reason
from notifications.providers.classifier import classify, diagnose, status_code

REPLIES = {
    Reason.INVALID_RECIPIENT: [
        "550 5.1.1",
        "556 5.1.10",
        "5.4.4 Host not found",
        "550 <quota@example.com>: no such user",
        "host spam.blocked.example.net said: 550 No user found",
        "550-5.1.1 The email account that you tried to reach does\r\n550 5.1.1 not exist. Check for typos.",
        "550-The account does\n550 not exist",
        "550 5.7.1 <x@example.com>: Recipient address rejected: User unknown in relay recipient table",
        "550 5.4.1 [x@example.com]: Recipient address rejected: Access denied",
        "550 RESOLVER.ADR.RecipientNotFound",
        "554 delivery error: dd This user doesn’t have a yahoo.de account",
        "550 5.2.1 <x@example.com>... Addressee unknown, relay=[192.0.2.1]",
        "550 5.5.0 Requested action not taken: mailbox unavailable",
        "550 #5.1.0 Address rejected.",
        "550 5.7.27 <x@example.com>... Host does not accept mail: MX 0 .",
        "501 Bad address syntax",
        "551 recipient is not exist",
        "Unrouteable address",
        "User unknown. Remove them from your address book.",
        "Sorry, I couldn't find any host named example.invalid.",
        "550 Empfänger unbekannt",
        "550 Adresse d au moins un destinataire invalide",
        "550 Usuario desconhecido",
        "550 La dirección no existe",
        "550 Utente sconosciuto",
        "550 Нет такого пользователя",
        "550 宛先のユーザーが存在しません",
        "550 用户不存在",
        "550 수신자를 찾을 수 없습니다",
    ],
    Reason.SENDER_FAULT: [
        "535 5.7.8",
        "530 Authentication required",
        "553 5.1.8 No such domain",
        "550 5.1.1 Sender address rejected: user unknown",
        "550 5.1.1 <b@example.org> sender rejected",
        "553 Domain of sender address b@example.org does not exist",
        "550 User unknown (in reply to MAIL FROM command)",
        "error after pipelined MAIL FROM:<b@example.org>: 550 Domain not found",
        "550-Verification failed for <b@example.org>\n550-No such user\n550 Sender verify failed",
        "550 Recipient address rejected: invalid HELO name",
        "550 5.7.27 Sender address has null MX",
        "550 5.1.1 Rejected by DMARC",
        "550 Daily sending quota exceeded",
        "550 Your email address is not valid",
        "550 Return address invalid",
        "550 Originator address unknown",
        "550 Invalid host name in HELO",
        "550 Invalid address in Reply-To",
        "550 Hostname not found for your IP",
        "550 Your server has no MX",
        "550 Absenderadresse unbekannt",
    ],
    Reason.POLICY_BLOCK: [
        "550 5.6.0",
        "550 5.7.1",
        "550 5.1.1 Blocked",
        "553 5.1.3 https://www.spamhaus.org/query/ip/192.0.2.1",
        "550 5.1.1 Invalid IP address, blacklisted",
        "550 Requested action not taken: mailbox unavailable. Refused by local policy",
        "554 5.7.1 <x@example.com>: Recipient address rejected: Access denied",
        "550 Invalid address in To header",
        "550 Message-ID domain is invalid",
        "550 Relaying denied",
        "5.1.0 - Unknown address error 550-'5.7.0 no'",
        "Invalid Address, ERROR_CODE :550, ERROR_CODE :5.7.1 no",
        "550 5.1.351 Remote server returned unknown recipient or mailbox unavailable -> 550 Access denied",
        "550 This host does not accept mail from you",
    ],
    Reason.MAILBOX_FULL: [
        "552 5.2.2",
        "452 4.2.2 Over quota",
        "552 5.1.1 Mailbox is full",
        "552 Boite du destinataire pleine",
        "550 Почтовый ящик переполнен",
    ],
    Reason.TEMPORARY: [
        "451",
        "450 5.1.1",
        "450 4.1.1 User unknown",
        "421 4.7.0 Poor reputation",
        "Host not found, try again",
        "550 5.1.1 Too many recipients this hour",
        "550 Too many unknown users",
        "Could not deliver for the last 432000 seconds",
    ],
    Reason.PROVIDER_SUPPRESSED: ["550 5.1.1 The address is on the suppression list"],
    Reason.UNKNOWN: [
        "",
        "550",
        "554 Transaction failed",
        "550 Recipient address rejected: unknown error",
        "550 <x@example.com>: invalid signature",
        "5.1.1 procmail: Couldn't create the spool file: No such user",
        "550 See https://example.com/user-unknown",
        "550 refused by 10.5.1.1 after 450 seconds",
    ],
}


@pytest.mark.parametrize(
    ("text", "reason"), [(text, key) for key, texts in REPLIES.items() for text in texts]
)
def test_reason(text, reason):
    assert classify(text) is reason


@pytest.mark.parametrize(
    "text", ["550 5.2.1", "550 5.1.1 Mailbox disabled", "550 User suspended", "550 Postfach ist deaktiviert"]
)
def test_a_disabled_mailbox_is_only_weak_evidence(text):
    assert diagnose(text) == (Reason.UNKNOWN, True)


@pytest.mark.parametrize(
    ("text", "code"),
    [("5.0.0 then 5.2.2", "5.2.2"), ("250 2.1.5 ok, 550 5.0.0", "5.0.0"), ("[5.1.1.9] 192.5.1.1", "")],
)
def test_status_code(text, code):
    assert status_code(text) == code


@given(
    st.lists(st.sampled_from([text for texts in REPLIES.values() for text in texts]) | st.text(), max_size=3)
)
def test_nothing_added_to_a_sender_fault_blames_the_recipient(more):
    assert classify(" ".join(["550 Sender verify failed.", *more])) is not Reason.INVALID_RECIPIENT
