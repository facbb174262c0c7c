"""What a relay's refusal means, and why a relay could not be used."""

import re
import socket
import ssl

from aiosmtplib import SMTPConnectResponseError, SMTPResponseException, SMTPServerDisconnected

from notifications.core.enums import Reason, State
from notifications.providers import outcomes
from notifications.providers.classifier import classify
from notifications.providers.outcomes import Outcome

CLOSING, LOGIN_REQUIRED = 421, 530
LOGIN_REPLIES = (LOGIN_REQUIRED, 534, 535, 538)

_ADDRESS = re.compile(r"\S{1,320}@\S+")
_MAX_CHARACTERS = 2000
# A limit on what the recipient takes, a dead address, or the quoted words of the recipient's server.
_RECIPIENTS_SIDE = re.compile(
    r"receiv(?:e|ing)\b|incoming|inbound|recipient(?:'s| has| is)\b|mailbox (?:quota|limit)|\bsaid:"
    r"|^\d{3} 5\.1\.1\b",
    re.IGNORECASE,
)
# Postfix gives this at RCPT, though it is about EHLO.
_EHLO_NAME = re.compile(
    r"\b(?:helo|ehlo)\b.{0,40}(?:rejected|invalid|qualified)|invalid (?:helo|ehlo)", re.IGNORECASE
)
# Exchange Online's own names and codes for a refused account, which outweigh any words beside them.
_EXCHANGE_ACCOUNT = re.compile(
    # It keeps a copy of each mail, so it is the sender's mailbox that is full.
    r"storedrv\.submission.{0,80}(?:quota|outboundspam)"
    r"|^\d{3} 5\.(?:1\.90|2\.25[1345]|7\.(?:57|64|139|23[236]|50[123]|70[58]|750))\b",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(
    r"submission.{0,80}quota|sender throttled|bad outbound sender|client host rejected"
    r"|sending (?:is )?(?:paused|suspended|denied)|suspended due to abuse|unusual sending activity"
    r"|domain \S+ is not allowed to send:|\b(?:sending|sender(?:'s)?) (?:quota|limit)"
    r"|\bout(?:going|bound) (?:\w+ )?quota"
    r"|(?:sender address rejected:|sender has exceeded|you have (?:exceeded|reached)).{0,30}quota",
    re.IGNORECASE,
)
_THROTTLE = re.compile(
    r"\b4\.3\.2\b|throttl|rate.?limit|(?:sending|submission) rate|relay limit|concurrent"
    r"|too (?:many|much) (?:connections|sessions|messages|mail)",
    re.IGNORECASE,
)
_NO_RELAYING = re.compile(
    r"relay(?:ing)? (?:access )?(?:denied|not permitted)|unable to relay", re.IGNORECASE
)


def refusal(phase: str, code: int, words: str) -> Outcome:
    """Whether it is about our account, our rate, the sender or the recipient. `words` are the whole reply."""
    plain = " ".join(_ADDRESS.sub("", words[:_MAX_CHARACTERS]).split())
    if _EXCHANGE_ACCOUNT.search(plain):
        return outcomes.ACCOUNT_REFUSED
    if not _RECIPIENTS_SIDE.search(plain):
        if outcomes.is_quota_used_up(plain) or _ACCOUNT.search(plain) or _EHLO_NAME.search(plain):
            return outcomes.ACCOUNT_REFUSED
        if code < 500 and _THROTTLE.search(plain):
            return outcomes.THROTTLED
    if code == CLOSING:
        # Google gives this for an EHLO name that it dislikes, and waiting would not mend that.
        return outcomes.UNREACHABLE if phase == "ehlo" else outcomes.THROTTLED
    reason = classify(words)
    if phase == "mail" and reason is Reason.MAILBOX_FULL:  # The relay has not yet heard of the recipient.
        return outcomes.ACCOUNT_REFUSED
    if code < 500:
        return outcomes.MAILBOX_FULL if reason is Reason.MAILBOX_FULL else outcomes.GAVE_UP
    if phase in ("connect", "ehlo") or code == LOGIN_REQUIRED or (phase == "mail" and code in LOGIN_REPLIES):
        return outcomes.ACCOUNT_REFUSED
    if code in LOGIN_REPLIES:
        # Our login has passed, so this may be one recipient's next hop, which must not pause the others.
        return outcomes.PASSING_SENDER_FAULT
    if phase == "mail":
        return outcomes.SENDER_FAULT
    passing = reason in (Reason.TEMPORARY, Reason.MAILBOX_FULL)
    return Outcome(State.TRANSIENT_FAILURE if passing else State.PERMANENT_FAILURE, reason)


def blames_ehlo_name(phase: str, words: str) -> bool:
    return phase == "ehlo" or bool(_EHLO_NAME.search(words))


def denies_relaying(words: str) -> bool:
    return bool(_NO_RELAYING.search(words))


_WRONG_NAME_CODES = (62, 64)
_EXPIRED_CODE = 10
_PAIRS = '`tls` is usually "starttls" on port 587 and "tls" on port 465.'


def _causes(error: BaseException) -> list[BaseException]:
    earlier = error.__cause__ or error.__context__
    return [error, *(_causes(earlier) if earlier else [])]


def _certificate(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in _WRONG_NAME_CODES:
        return "Its certificate is for another name. Put that name in `host`."
    if error.verify_code == _EXPIRED_CODE:
        return "Its certificate has expired. Renew it."
    return (
        "Its certificate is not trusted. If it is your own, or from a private authority, start Notice Ledger"
        " with `SSL_CERT_FILE` naming a PEM file that holds it. That file replaces the public authorities."
    )


def explain(error: BaseException) -> str:
    """Why no session began, in words that name the key to mend. It never quotes the relay."""
    for cause in reversed(_causes(error)):
        match cause:
            case ssl.SSLCertVerificationError():
                return _certificate(cause)
            case ssl.SSLError():
                return f"TLS could not be agreed. Check `tls` and `port`: {_PAIRS}"
            case socket.gaierror():
                return "No machine has that name. Check `host`."
            case ConnectionRefusedError():
                return "Nothing listens there. Check `host` and `port`."
    if isinstance(error, TimeoutError | SMTPServerDisconnected):
        return f"It did not answer. Check `host`, `port` and any firewall. {_PAIRS}"
    if "STARTTLS extension not supported" in str(error):
        return f"It does not offer STARTTLS. Check `tls` and `port`: {_PAIRS}"
    if "AUTH extension is not supported" in str(error):
        return "It offers no sign-in on this connection. Check `tls`, or remove `username` and `password`."
    if isinstance(error, SMTPResponseException) and not isinstance(error, SMTPConnectResponseError):
        return f"It answered with the code {error.code}. Its own log says why."
    return f"No SMTP session began. Check `host`, `port` and `tls`: {_PAIRS}"
