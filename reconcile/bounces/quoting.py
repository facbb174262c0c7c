"""Where a report's own words end and the returned original begins."""

import re

from reconcile.bounces.kinds import FAILURE_WORDS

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
