"""Reads JSON: a list of objects, an object that wraps such a list, or an object on each line."""

import codecs
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import ijson

from notifications.core.errors import Refused
from notifications.core.spreadsheets.tables import (
    HEADER_SEARCH_ROWS,
    IsHeader,
    Table,
    TableRow,
    as_text,
    column_key,
)

_Events = Iterator[tuple[str, Any]]


def read_json(file: IO[bytes], has_mark: bool, is_header: IsHeader, bare_column: str) -> Table | None:
    extras: dict[str, str] = {}
    file.seek(len(codecs.BOM_UTF8) if has_mark else 0)
    rows = (
        (number, item if isinstance(item, dict) else {bare_column: item})
        for number, item in enumerate(_json_items(file, extras), 1)
    )
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    columns = {column_key(name): name for _, item in top for name in item}
    if top and not is_header(columns):
        return None
    cells = (
        TableRow(number, {column_key(name): as_text(value).strip() for name, value in item.items()})
        for number, item in chain(top, rows)
    )
    return Table(columns, cells, extras)


def _json_items(file: IO[bytes], extras: dict[str, str]) -> Iterator[Any]:
    """The items of a list, or of the lists in an object. An object with no list of objects is one item."""
    count = 0
    start = file.tell()
    try:
        is_object = file.read(4096).lstrip().startswith(b"{")
        file.seek(start)
        events = ijson.basic_parse(file, use_float=True, multiple_values=True)
        for event, _ in events:
            if event == "start_array" and not is_object:
                items = _values(events)
            elif event == "start_map":
                items = _items_of_object(events, extras)
            else:
                raise ijson.JSONError
            for item in items:
                count += 1
                yield item
    except (ijson.JSONError, UnicodeDecodeError, RecursionError):
        # The parser's own message quotes the file.
        raise Refused(
            f"The file is not valid JSON {f'after item {count:,}' if count else 'near its start'}. Look for a"
            " comment, a code fence, a comma after the last item or a cut-off end."
        ) from None


def _items_of_object(events: _Events, extras: dict[str, str]) -> Iterator[Any]:
    own: dict[str, Any] = {}
    is_envelope = False
    for event, name in events:
        if event == "end_map":
            break
        event, value = next(events)
        if event != "start_array":
            own[name] = _value(event, value, events)
            continue
        own[name] = []
        for item in _values(events):
            if isinstance(item, dict):
                is_envelope = True
                yield item
            else:
                own[name].append(item)
    if is_envelope or list(own.values()) == [[]]:
        extras.update({column_key(name): as_text(value) for name, value in own.items() if value})
    else:
        yield own


def _values(events: _Events) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield _value(event, value, events)


def _value(event: str, value: Any, events: _Events) -> Any:
    if event == "start_array":
        return list(_values(events))
    if event != "start_map":
        return value
    built = {}
    for inner, name in events:
        if inner == "end_map":
            break
        built[name] = _value(*next(events), events)
    return built
