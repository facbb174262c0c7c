"""The console's one table. Where it has little room, `tables.css` stacks each row under its columns' names."""

import re

from django.utils.html import format_html, strip_tags
from django.utils.safestring import SafeString

# These read only our own markup: whatever people wrote has been escaped by now.
_HEADING = re.compile(r'<th scope="col"[^>]*>(.*?)</th>', re.DOTALL)
_UNSEEN = re.compile(r'<span class="unseen">.*?</span>')
_ROW_OR_CELL = re.compile(r"<(tr|th|td)\b")
_BLANK_CELL = re.compile(r"<td>\s+</td>")
_FITS_A_PHONE = 2


def _with_column_names(body: str, names: list[str]) -> str:
    remaining = iter(names)

    def named(opening: re.Match[str]) -> str:
        nonlocal remaining
        if opening[1] == "tr":
            remaining = iter(names)
        elif name := next(remaining, ""):
            return f'{opening[0]} data-column="{name}"'
        return opening[0]

    return _ROW_OR_CELL.sub(named, _BLANK_CELL.sub("<td></td>", body))


def table(content: str, caption: str, kind: str = "") -> SafeString:
    """`content` is a thead and a tbody. A `wordy` table stacks each cell below its name, not beside it."""
    head, end_of_head, body = content.partition("</thead>")
    names = [strip_tags(_UNSEEN.sub("", heading)).strip() for heading in _HEADING.findall(head)]
    if len(names) > _FITS_A_PHONE or kind == "wordy":
        kind, body = f"{kind} stacks", _with_column_names(body, names)
    return format_html(
        '<div class="table" role="region" aria-label="{0}" tabindex="0">'
        '<table class="{1}"><caption class="unseen">{0}</caption>{2}</table></div>',
        caption,
        kind.strip(),
        SafeString(head + end_of_head + body),
    )
