"""Why a message failed, read from an SMTP reply, a bounce's text or a provider's diagnostic."""

import re

from notifications.foundation.terms import Reason

MAX_CHARACTERS = 20_000
_WHO = r"(?:user(?: ?name)?|recipient|mail ?box|address(?:ee)?|account|alias|local.part)s?"
_GONE = (
    r"(?:unknown|not (?:be )?(?:found|known|exist|listed|valid)"
    r"|(?:doesn|couldn|wasn)'t (?:be )?(?:exist|found)"
    r"|no longer (?:exist|valid|in use|on)|invalid|has moved)"
)
# The first row that fits wins. Whatever clears the address comes before whatever condemns it.
# Every gap is bounded, so matching takes linear time.
_PHRASES = [
    (Reason.PROVIDER_SUPPRESSED, r"suppression list|suppressed address|previously bounced"),
    (
        Reason.SENDER_FAULT,
        r"sender (?:address )?(?:rejected|verif|unknown|domain)|domain of sender"
        r"|(?:invalid|unknown|bad|unroute?able) (?:sender|from|return)|\b(?:spf|dkim|dmarc|ptr)\b|reverse dns"
        r"|(?:sender|from) address.{0,60}(?:not exist|invalid)|authentication (?:required|failed)"
        r"|helo command rejected|client host rejected: cannot find",
    ),
    (
        Reason.MAILBOX_FULL,
        r"quota|(?:box|folder|disk) (?:is )?full|insufficient (?:disk|storage)"
        r"|out of storage|postfach.{0,20}voll|bo[iî]te.{0,30}pleine|buz[oó]n lleno|переполнен|容量",
    ),
    (Reason.TEMPORARY, r"host not found, try again|temporary (?:lookup|dns) failure|servfail"),
    # A disabled mailbox may come back, so it must not be suppressed.
    (Reason.UNKNOWN, rf"{_WHO}[^.]{{0,40}}(?:disabled|inactive|suspended|locked)"),
    (
        Reason.TEMPORARY,
        r"gr[ae]ylist|rate limit|too many connections|timed out|connection refused|couldn't create",
    ),
    (
        Reason.POLICY_BLOCK,
        r"spamhaus|(?<!may be )(?:black|block) ?list|\b(?:dnsbl|rbl)\b|as spam|spam (?:message|detected)"
        r"|virus (?:found|detected)|reputation|relay(?:ing)? (?:access )?(?:denied|not)|too (?:large|big)",
    ),
    (
        Reason.INVALID_RECIPIENT,
        rf"\b{_WHO}\b[^.]{{0,40}}?{_GONE}|{_WHO} \S{{0,3}} ?(?:was |is |does )?{_GONE}"
        rf"|(?:unknown|invalid|no such|bad|illegal|non-?existent|unroute?able|not a valid|no valid)"
        rf" (?:\S{{1,12}} )?{_WHO}"
        r"|not listed in.{0,30}(?:directory|address book)|invalid.{0,20} userid|not our customer"
        r"|5\.4\.1 .{0,20}recipient address rejected: access denied|no (?:mx|mail exchanger)\b"
        r"|couldn't find a mail exchanger|host does not accept mail|no one at this address"
        r"|dns lookup failure: host|mx records? (?:point|indicate)|55\d [\w.-]{1,80} does not exist"
        r"|\b(?:521|556) .{0,80}not accept|(?:does not|doesn't) accept (?:any )?e?mail(?! from)"
        r"|indicated no smtp service"
        r"|no mailbox|(?:doesn't|does not) have an? \S{1,40} account|recipnotfound|recipientnotfound"
        r"|(?:host|domain)(?: name)? (?:unknown|not found|(?:does|may) not exist)"
        r"|(?:unknown|no such) (?:host|domain)"
        r"|nxdomain|null mx|couldn't find any host|domain.{0,40}(?:couldn't be found|not accept mail)"
        r"|(?:benutzer|empfänger) unbekannt|(?:utilisateur|destinataire) inconnu|usu[aá]rio desco"
        r"|utente sconosciuto|onbekende gebruiker|пользователь не найден|нет такого|用户不存在"
        r"|(?:ユーザー?|アドレス|宛先|ホスト).{0,20}(?:見つかりません|存在しません|不明)",
    ),
]
_STATUSES = [
    (Reason.MAILBOX_FULL, r"[45]\.2\.2"),
    (Reason.TEMPORARY, r"^4|5\.4\.7"),
    (Reason.SENDER_FAULT, r"5\.1\.[78]|5\.7\.(?:8|2[0-7])"),
    (Reason.POLICY_BLOCK, r"5\.[67]\..+|5\.2\.3|5\.3\.4"),
    (Reason.INVALID_RECIPIENT, r"5\.1\.(?:[1236]|10)$"),
]
_REPLIES = [(Reason.TEMPORARY, r"^4"), (Reason.SENDER_FAULT, r"53[045]")]
_STATUS = re.compile(r"(?<![\d.])[245]\.[0-7]\.\d{1,3}(?!\.?\d)")
_REPLY = re.compile(r"(?<![\w.-])[45][0-5]\d(?=[ :-]|$)")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]{1,80}@\S{1,255}")


def status_code(text: str) -> str:
    """The first enhanced status code that says something, else the first of any kind, else nothing."""
    codes: list[str] = _STATUS.findall(text)
    return min(codes, key=lambda code: code.endswith(".0"), default="")


def classify(text: str) -> Reason:
    """Words outrank codes, since servers often give a code that does not fit."""
    # An address may itself spell a phrase.
    text = _ADDRESS.sub("@", " ".join(text[:MAX_CHARACTERS].lower().replace("’", "'").split()))
    status = status_code(text)
    reply = next(iter(_REPLY.findall(text)), "")
    coded = _first(_STATUSES, status) or _first(_REPLIES, reply) or Reason.UNKNOWN
    worded = _first(_PHRASES, text)
    if worded is Reason.INVALID_RECIPIENT and coded in (Reason.TEMPORARY, Reason.SENDER_FAULT):
        return coded
    return worded or coded


def _first(rules: list[tuple[Reason, str]], text: str) -> Reason | None:
    return next((reason for reason, pattern in rules if re.search(pattern, text)), None)
