"""A matching as it is typed on the command line: `--column FIELD=COLUMN` and `--value FIELD=TEXT`."""

from collections.abc import Sequence
from dataclasses import dataclass

from notifications.content.document import Document
from notifications.core.errors import Refused
from notifications.core.spreadsheets import column_key
from notifications.mailings.uploads import matching
from notifications.mailings.uploads.matching import DATA, FIXED, Matching


@dataclass(frozen=True)
class TypedMatching:
    columns: Sequence[str] = ()
    values: Sequence[str] = ()
    decimal_mark: str = ""
    date_order: str = ""

    def read(self, document: Document, names: dict[str, str]) -> Matching:
        """`names` are the file's columns, by key. A field that was not typed gets the suggested column."""
        fixed = _pairs(self.values, document, only_data=True)
        columns = {t: key for t, key in matching.suggest(document, names).items() if t not in fixed}
        for target, name in _pairs(self.columns, document).items():
            key = next((key for key in names if names[key] == name), column_key(name))
            if name and key not in names:
                raise Refused(f"The file has no column {name}. It has {', '.join(names.values())}.")
            columns[target] = key
        filled = {target: key for target, key in columns.items() if key}
        chosen = Matching(filled, fixed, self.decimal_mark, self.date_order)
        try:
            matching.check_complete(chosen, document)
        except Refused as refusal:
            if refusal.field.startswith(FIXED):
                raise
            field = _as_typed(refusal.field, document)
            raise Refused(
                f"{refusal} Use --column {field}=COLUMN. The file has {', '.join(names.values())}."
            ) from None
        return chosen


def _as_typed(target: str, document: Document) -> str:
    """A field of the template needs its `data.` only if part of the recipient has the same name."""
    short = target.removeprefix(DATA)
    return target if any(each.name == short for each in matching.targets(document)) else short


def _pairs(typed: Sequence[str], document: Document, *, only_data: bool = False) -> dict[str, str]:
    known = [t.name for t in matching.targets(document) if t.name.startswith(DATA) or not only_data]
    pairs = {}
    for field, equals, text in (each.partition("=") for each in typed):
        if not equals or not (target := next((t for t in (field, DATA + field) if t in known), None)):
            raise Refused(
                f"Write FIELD=..., where FIELD is one of {', '.join(_as_typed(t, document) for t in known)}."
            )
        pairs[target] = text.strip()
    return pairs
