"""Turns an HTML file into an email's own HTML part, line for line."""

import base64
import codecs
import html
import re
from collections.abc import Iterable, Iterator

import regex

from notifications.content.document import MAX_SOURCE_CHARACTERS
from notifications.content.engine import own_html
from notifications.content.engine.slots import SLOT, slot
from notifications.core.errors import Refused
from templates_admin.importing.handlebars import Converter
from templates_admin.importing.handlebars_syntax import Piece, Tag, split
from templates_admin.importing.report import ImportedEmail, Report

_CHARSET = re.compile(r"""(<meta\s[^<>]{0,200}?charset\s*=\s*["']?)([\w-]+)""", re.IGNORECASE)
_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)</title", re.IGNORECASE)
_DATA_IMAGE = re.compile(
    r"""(\s(?:src|background)\s*=\s*["'])data:image/[\w.+-]+;base64,([\w\s+/=]*)""", re.I
)
_OPENS_LIQUID = re.compile(r"\{+%|\{\{+|\{\Z")
# Designers pad the preview text with these. Those that turn the text's direction are left for the check.
_PADDING = regex.compile("[\u00ad\u034f\u200b\u2060\ufeff]|(?<![\\p{L}\\p{So}\\p{Sk}\\p{M}])[\u200c\u200d]")
# Mailgun's, Mailchimp's, and those of ERB, EJS and JavaScript.
_OTHER_FIELD = re.compile(
    r"%(?:recipient[.\w]*|\w*unsubscribe_url)%|\*\|[\w: ]{1,60}\|\*|<%[^<>\n]{1,200}%>|\$\{[\w.]{1,60}\}"
)
_PLACEHOLDER = re.compile(r"(?<![\w!<])\[(?!CDATA)[A-Z][\w ,.]{2,40}\]")
_MISPLACED = "puts data in a style, script, comment or attribute where it is not safe. Write the value out."


def convert(content: bytes) -> ImportedEmail:
    report = Report()
    text = _without_data_images(_decode(content), report)
    if len(text) > MAX_SOURCE_CHARACTERS:
        raise Refused(f"The HTML has {len(text):,} characters, and the limit is {MAX_SOURCE_CHARACTERS:,}.")
    text = _PADDING.sub(lambda found: f"&#{ord(found[0])};", _with_other_fields_marked(text, report))
    pieces = list(split(text))
    misplaced, links = _positions(pieces)
    converter = Converter(report, loose=True, refused=dict.fromkeys(misplaced, _MISPLACED), links=links)
    subject, body = converter.convert(_as_liquid(_title(text)), _as_liquid(pieces))
    return ImportedEmail(
        subject.strip(), "", body, converter.data.schema(loose=True), converter.data.sample(), report
    )


def _decode(content: bytes) -> str:
    declared = _CHARSET.search(content[:4096].decode("latin-1"))
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Browsers read ISO-8859-1 as Windows-1252, which has the euro sign and curly quotes.
    legacy = re.sub(r"(?i)iso-8859-1$", "windows-1252", declared[2]) if declared else "utf-8"
    for encoding in ("utf-16",) if is_utf16 else ("utf-8-sig", legacy):
        try:
            text = content.decode(encoding)
        except (ValueError, LookupError):
            continue
        if "\0" not in text:
            # The email is sent as UTF-8, whatever the file was.
            text = _CHARSET.sub(
                lambda found: found[0] if found[2].lower() == "utf-8" else f"{found[1]}utf-8", text
            )
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise Refused("This is not UTF-8, nor in a character set that it names. Save it as UTF-8.")


def _without_data_images(text: str, report: Report) -> str:
    line, position = 1, 0

    def replace(found: re.Match[str]) -> str:
        nonlocal line, position
        line, position = line + text.count("\n", position, found.end(1)), found.end(1)
        try:
            address = report.add_image(base64.b64decode(found[2] + "=="))
        except ValueError as error:
            address = report.to_do(
                f"line {line}", f"This image was left out. {error}. Upload it under Images."
            )
        # The lines that it took go before the attribute, so that later lines keep their numbers.
        return "\n" * found[2].count("\n") + found[1] + address

    # An image whose content is a field is left as it is.
    return _DATA_IMAGE.sub(lambda found: replace(found) if found[2] else found[0], text)


def _with_other_fields_marked(text: str, report: Report) -> str:
    lines, seen = text.split("\n"), set()
    for number, line in enumerate(lines, start=1):
        place = f"line {number}"
        if "{%" in line:
            report.note(place, "{% is text in Handlebars, and stays text.")
        for placeholder in _PLACEHOLDER.findall(line):
            if placeholder not in seen:
                seen.add(placeholder)
                report.note(
                    place, f"{placeholder} looks like a placeholder, and stays text wherever it stands."
                )
        for other in dict.fromkeys(_OTHER_FIELD.findall(line)):
            mark = report.to_do(place, f"{other} is another system's field. Write it in Liquid.")
            lines[number - 1] = lines[number - 1].replace(other, mark)
    return "\n".join(lines)


def _title(text: str) -> Iterator[Piece]:
    if found := _TITLE.search(text):
        for piece in split(found[1], text.count("\n", 0, found.start(1)) + 1):
            yield re.sub(r"[ \t\n]+", " ", html.unescape(piece)) if isinstance(piece, str) else piece


def _as_liquid(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield _OPENS_LIQUID.sub(r"{% raw %}\g<0>{% endraw %}", piece) if isinstance(piece, str) else piece


def _positions(pieces: list[Piece]) -> tuple[list[Tag], dict[Tag, str]]:
    """The fields that stand where the renderer takes no data, and for those in a link, its text before them."""
    values = [piece for piece in pieces if isinstance(piece, Tag) and piece.is_value]
    slots = {tag: slot(number) for number, tag in enumerate(values)}
    try:
        own = own_html.convert(
            "".join(each if isinstance(each, str) else slots.get(each, "") for each in pieces)
        )
    except AssertionError:
        raise Refused("The HTML has a <![ that cannot be read.") from None
    links = {
        values[int(found[1])]: target[: found.start()]
        for _, target in own.links.targets
        for found in SLOT.finditer(target)
    }
    return [values[number] for number in own.misplaced], links
