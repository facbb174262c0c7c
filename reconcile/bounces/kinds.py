"""Tells bounces, complaints and automatic replies apart, and a report's text from the original that it quotes."""

import re

from notifications.core.enums import Reason
from notifications.providers.classifier import diagnose
from reconcile.bounces.mime import Mail
from reconcile.bounces.reports import MailKind, MailReport

FAILURE_WORDS = re.compile(
    r"undeliver|non.?deliver|(?:not|n't|cannot) (?:be |been |able to )?(?:deliver|reach|sent|processed)"
    r"|(?:unable|failed) to (?:deliver|send)"
    r"|(?:delivery|mail|message) (?:has |was )?(?:fail|error|problem|rej)"
    r"|(?:failed|error|problem) (?:mail|deliver|sending)|failure notice"
    r"|returned (?:e?-?mail|to sender)|been returned"
    r"|permanent(?:ly)? (?:fatal )?(?:error|fail)|failed permanently|(?:recipients?|address\S{0,4}) failed"
    r"|error (?:has )?occurred while|transcript of session|(?:^|\s)5\d\d[ -]#?5\.\d\.\d"
    r"|unzustellbar|nicht zugestellt|non remis|pas pu [êe]tre (?:remis|d[ée]livr|distribu)"
    r"|non distribu|échec de (?:la )?(?:remise|distribution)"
    r"|no se p\w{3,5} entregar|non recapitabile|mancato recapito|não (?:é|foi) possível entregar|não entregue"
    r"|onbestelbaar|niedostarcz|nedoručiteln|olevererbar|kan ikke leveres|не ?доставлен"
    r"|не может быть (?:дост|отпр)"
    r"|(?:配信|送信)(?:不能|エラー|でき(?:ません|なかった)|に失敗)|退信|无法(?:投递|送达)|無法傳遞"
    r"|(?:발송|전송) ?실패"
)
_DAEMON = re.compile(
    r"mail(?:er)?.?daemon|post.?master|mail (?:delivery|administrator|system)|<>|system administrator|mdaemon"
)
_ROBOT = re.compile(r"no.?reply|admin|bounce|owner|-request@|majordomo|listserv|mailer|gateway")
_REPORT_SUBJECT = re.compile(r"delivery (?:status|report|notification)|mail system error|postmaster notify")
_ANSWER = re.compile(r"(?:re|aw|sv|antw|fwd?|wg|tr|rv) ?:")
_FORWARD = re.compile(r"(?:fwd?|wg|tr|rv) ?:")
_AWAY_SUBJECT = re.compile(
    r"\W{0,3}(?:auto(?:mat\w{1,6})?[ _-]?(?:reply|respon|antwort|svar|antwoord|:)|out of (?:the )?office"
    r"|abwesen|réponse auto|respuesta auto|resposta auto|risposta auto|automatisch|afwezig|vacation"
    r"|автоответ|автоматический ответ|自動(?:応答|返信|回覆)|自动(?:回复|答复)|不在|자동 ?(?:회신|응답))"
)
_AWAY_HEADERS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-vacation")
_DELAY_SUBJECT = re.compile(
    r"warning: (?:could not send|message|delayed)|(?:delivery|message|mail) delayed|delayed (?:mail|delivery)"
    r"|delivery (?:status )?notification\W{1,3}(?:delay|warning|delivery has been delayed)"
)
_DELAY_WORDS = re.compile(
    r"warning (?:message )?only|(?:only|just) a (?:temporary failure|warning|delay)|(?:been|is) delayed"
    r"|not yet been delivered|will (?:be retried|(?:keep|continue) (?:to )?(?:re)?try|retry)"
    r"|attempts will continue|(?:not|n't) (?:need|have) to resend|still (?:being retried|trying)"
)
_SUCCESS_WORDS = re.compile(r"successfully delivered|delivered successfully|(?:has been|was) delivered to")
_HANDED_ON = re.compile(r"successfully (?:relayed|expanded)|(?:was|been) relayed")
_LIST_REFUSAL = re.compile(r"not (?:a )?member|not allowed to post|loop alert|duplicated? message-id")


def is_forwarded_report(mail: Mail) -> bool:
    subject = mail.header("subject")
    return bool(_FORWARD.match(subject)) and _titles_a_report(subject)


def wraps_a_report(mail: Mail) -> bool:
    """Whether a person or a gateway passed a report on as an attachment."""
    if mail.fields or not mail.enclosed:
        return False
    return is_forwarded_report(mail) or (not mail.text and _titles_a_report(mail.header("subject")))


def guess_kind(mail: Mail, text: str) -> MailKind:
    """Bounces are marked automatic too, so the mark means an auto-reply only where no failure shows."""
    if _AWAY_SUBJECT.match(mail.header("subject")) or any(name in mail.headers for name in _AWAY_HEADERS):
        return MailKind.AUTOREPLY
    automatic = mail.header("auto-submitted") not in ("", "no") or mail.header("precedence") == "auto_reply"
    return _kind_of_report(mail, text) or (MailKind.AUTOREPLY if automatic else MailKind.NOT_BOUNCE)


def _kind_of_report(mail: Mail, text: str) -> MailKind | None:
    """It takes two of the sender, the subject and the text, since any one may mislead."""
    subject, words = mail.header("subject"), " ".join(text.lower().split())
    from_daemon = (
        bool(_DAEMON.search(mail.header("from") or mail.header("return-path")))
        or "x-failed-recipients" in mail.headers
    )
    titled = is_forwarded_report(mail) or (not _ANSWER.match(subject) and _titles_a_report(subject))
    stated = bool(FAILURE_WORDS.search(words))
    if not (from_daemon or titled or (_from_robot(mail) and (stated or _LIST_REFUSAL.search(words)))):
        return None
    if _DELAY_SUBJECT.match(subject) or _DELAY_WORDS.search(words):
        return MailKind.DELAYED
    if not stated and _HANDED_ON.search(words):
        return MailKind.NOT_BOUNCE
    if not stated and from_daemon and _SUCCESS_WORDS.search(words):
        return MailKind.DELIVERED
    return MailKind.BOUNCE if stated or (from_daemon and titled) or diagnose(text) else None


def _from_robot(mail: Mail) -> bool:
    """A program other than a mail server's own, and not one that is answering on a person's behalf."""
    if _ANSWER.match(mail.header("subject")) or mail.header("auto-submitted").startswith("auto-replied"):
        return False
    return bool(_ROBOT.search(mail.header("from")))


def _titles_a_report(subject: str) -> bool:
    return any(pattern.search(subject) for pattern in (FAILURE_WORDS, _REPORT_SUBJECT, _DELAY_SUBJECT))


_MARKER = re.compile(
    r"""(?ix) [-=_*|\ ]{0,80} (?:
        (?:received|return-path|dkim-signature|x-received): | content-type:\ ?(?:message|text)/rfc822
        | (?:the\ )?(?:headers?\ of\ the\ )?(?:original|unsent|returned|undelivered)\ (?:message|mail)
          (?:\ (?:headers?|text|info))? (?:\ (?:as\ |is\ )?follow(?:s|ing))? [-=_*|:.\ ]{0,80} $
        | message\ (?:headers?|text|body)\ follows?
        | (?:this|below|enclosed|included|attached|here)\ is\ a\ copy | below\ this\ line
        | ursprüngliche\ nachricht | message\ d'origine | mensaje\ original | исходное\ сообщение
    )"""
)
_HEADER = re.compile(
    r"(?i)\s{0,20}(from|to|cc|subject|date|sent|sender|reply-to|message-id|mime-version|content-[\w-]{1,30}"
    r"|x-[\w-]{1,60}):"
)
_RESUMPTION = re.compile(
    r"(?i)\W{0,20}(?:reason|because|error|the following|final-recipient|reporting-mta|[45]\d\d[ -]"
    r"|(?:did|could|was|has) ?n[o']t (?:be )?(?:reach|deliver))"
)
_QUOTE_MARK = re.compile(r"(?m)^> ?")


def unquote(text: str) -> str:
    """The text of a mail that someone forwarded inline."""
    return _QUOTE_MARK.sub("", text)


def own_words(text: str) -> str:
    """The text without the original's headers and body, which may say anything."""
    kept: list[str] = []
    headers: set[str] = set()
    failure_stated = False
    for line in text.split("\n"):
        if _MARKER.match(line) and (failure_stated or line[:1] in "-=" or _is_trace(line)):
            break
        if header := _HEADER.match(line):
            headers.add(header[1].lower())
            continue
        if headers and line.strip():
            # Many reports sum the original up before they explain. After they have, headers open a copy.
            if failure_stated and len(headers) > 1 and "from" in headers and not _RESUMPTION.match(line):
                break
            headers.clear()
        failure_stated = failure_stated or bool(FAILURE_WORDS.search(line.lower()))
        kept.append(line)
    return "\n".join(kept)


def _is_trace(line: str) -> bool:
    return line.lower().startswith(("received:", "return-path:", "content-type:"))


_FEEDBACK_TYPE = re.compile(r"(?im)^feedback-type:[ \t]{0,9}([\w-]{1,40})")
_JUNK_REPORT_HEADER = re.compile(rb"(?im)^x-hmxmroriginalrecipient:")
_JUNK_REPORT_SUBJECT = "complaint about message from"
# These tell of a filter or a signature, not of a person's objection.
_NO_OBJECTION = ("not-spam", "auth-failure", "dkim", "miscategorized")


def feedback(feedback_type: str) -> MailReport:
    if feedback_type in _NO_OBJECTION:
        return MailReport(MailKind.NOT_BOUNCE)
    return MailReport(MailKind.COMPLAINT, Reason.OPT_OUT if feedback_type == "opt-out" else Reason.COMPLAINT)


def read_complaint(mail: Mail, text: str) -> MailReport | None:
    """An ARF report (RFC 5965), or one of the forms that Microsoft and Apple use instead."""
    # Where the MIME structure is broken, the fields are in the text.
    labelled = "feedback-report" in mail.header("content-type") or "abuse report" in text.lower()
    if found := _FEEDBACK_TYPE.search(f"{mail.fields}\n{text if labelled else ''}"):
        return feedback(found[1].lower())
    subject = mail.header("subject")
    if mail.enclosed and subject.startswith(_JUNK_REPORT_SUBJECT):
        return feedback("abuse")
    if not text.strip() and not mail.fields and _JUNK_REPORT_HEADER.search(mail.enclosed):
        return feedback("abuse")
    if mail.header("x-apple-unsubscribe") == "true":
        return feedback("opt-out")
    return None
