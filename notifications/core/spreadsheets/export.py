"""Writes CSV in which no cell is a formula to a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠'")


def escape_formula(value: object) -> str:
    """Put an apostrophe before what could be a formula. That also keeps a phone number's plus sign and
    digits.
    """
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].lstrip(" ").startswith(_FORMULA_STARTS) else cell


def stream_csv(header: Sequence[str], batches: Iterable[Iterable[Sequence[object]]]) -> Iterator[bytes]:
    """Yield the header and then each batch of rows. The byte-order mark tells Excel that it is UTF-8."""
    yield _encode([header], "utf-8-sig")
    for rows in batches:
        yield _encode(rows, "utf-8")


def _encode(rows: Iterable[Sequence[object]], encoding: str) -> bytes:
    buffer = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no new cell inside one.
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerows(
        [escape_formula(value) for value in row] for row in rows
    )
    return buffer.getvalue().encode(encoding)
