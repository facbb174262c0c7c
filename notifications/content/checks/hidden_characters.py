"""Characters that an approver cannot see, or that make text read differently from how it is stored."""

import html
from collections.abc import Iterator

import regex

from notifications.content.languages import direction
from notifications.content.sms import name_character

_HIDDEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Zl}\p{Zp}--[\n\t]]", regex.V1)
_TURNS_DIRECTION = regex.compile(r"\p{Bidi_Control}")
_DIRECTION_MARKS = "\u200e\u200f\u061c"
# Emoji, and the spelling of Persian and the Indic scripts, need some invisible characters.
_NEEDED = regex.compile(
    r"\U0001F3F4[\U000E0061-\U000E007A]{4,6}\U000E007F"
    r"|\p{Emoji}\uFE0F?\u200D(?=\p{Extended_Pictographic})|\p{Emoji}[\uFE0E\uFE0F]"
    r"|(?<=[\p{L}\p{M}--\p{Latin}--\p{Cyrillic}--\p{Greek}])[\u200C\u200D]",
    regex.V1,
)


def find_hidden(text: str, locale: str) -> Iterator[tuple[int, str]]:
    """The line and a description of each one."""
    right_to_left = direction(locale) == "rtl"
    for number, line in enumerate(text.split("\n"), start=1):
        found = [] if line.isascii() and line.isprintable() else _HIDDEN.findall(_NEEDED.sub("", line))
        if "&" in line:
            found += _TURNS_DIRECTION.findall(html.unescape(line))
        for character in dict.fromkeys(found):
            if not (right_to_left and character in _DIRECTION_MARKS):
                kind = "direction-changing" if _TURNS_DIRECTION.match(character) else "hidden"
                yield number, f"This holds a {kind} character, {name_character(character)}. Retype the line."
