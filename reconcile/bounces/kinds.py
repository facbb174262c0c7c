"""What sort of mail this is, where no report fields say."""

import re

from notifications.providers.classifier import diagnose
from reconcile.bounces.findings import Kind
from reconcile.bounces.mime import Mail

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


def guess_kind(mail: Mail, text: str) -> Kind:
    """Bounces are marked automatic too, so the mark means an auto-reply only where no failure shows."""
    if _AWAY_SUBJECT.match(mail.header("subject")) or any(name in mail.headers for name in _AWAY_HEADERS):
        return Kind.AUTOREPLY
    automatic = mail.header("auto-submitted") not in ("", "no") or mail.header("precedence") == "auto_reply"
    return _kind_of_report(mail, text) or (Kind.AUTOREPLY if automatic else Kind.NOT_BOUNCE)


def _kind_of_report(mail: Mail, text: str) -> Kind | None:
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
        return Kind.DELAYED
    if not stated and _HANDED_ON.search(words):
        return Kind.NOT_BOUNCE
    if not stated and from_daemon and _SUCCESS_WORDS.search(words):
        return Kind.DELIVERED
    return Kind.BOUNCE if stated or (from_daemon and titled) or diagnose(text) else None


def _from_robot(mail: Mail) -> bool:
    """A program other than a mail server's own, and not one that is answering on a person's behalf."""
    if _ANSWER.match(mail.header("subject")) or mail.header("auto-submitted").startswith("auto-replied"):
        return False
    return bool(_ROBOT.search(mail.header("from")))


def _titles_a_report(subject: str) -> bool:
    return any(pattern.search(subject) for pattern in (FAILURE_WORDS, _REPORT_SUBJECT, _DELAY_SUBJECT))
