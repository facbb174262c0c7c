"""The marks that an import leaves in wording, where a person has to finish its work."""

import re
from collections.abc import Iterator

_MARK = re.compile(r"\[\[To do\b([^\[\]\n]*)")
# A mark may stand in an attribute, a table's cell or a link, and must end none of them.
_HARMLESS = str.maketrans("[]<>\"'|", "()‹›”’/", "{}")


def mark(place: str, message: str) -> str:
    return f"[[To do, {place}: {' '.join(message.translate(_HARMLESS).split())}]]"


def find_to_dos(text: str) -> Iterator[tuple[int, str]]:
    """The line and a description of each mark."""
    for number, line in enumerate(text.split("\n") if "[[To do" in text else (), start=1):
        for found in _MARK.finditer(line):
            yield number, f"To do{found[1]} Then delete the mark in [[ ]]."
