"""Reads and writes XLIFF 1.2, with a `<ph>` for each placeholder."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from lxml import etree
from translate.storage.base import ParseError
from translate.storage.xliff import Xliff1File, Xliff1Unit

from notifications.content.translations.placeholders import Placeholder, split
from notifications.content.translations.texts import PART_NAMES
from notifications.core.errors import Refused

MAX_FILE_BYTES = 10_000_000
NEEDS_TRANSLATION, NEEDS_REVIEW, TRANSLATED = "needs-translation", "needs-review-translation", "translated"

_EMPTY = b"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\
<file original="NoName" source-language="en" datatype="plaintext"><body/></file></xliff>"""
# HTML that lies between sentences. A run of it is one code, which spares the translator a designed mail's tables.
_STRUCTURE = re.compile(r"<(?!/?(?:a|b|br|em|i|img|small|span|strong|sub|sup|u)\b)", re.IGNORECASE)
# The inline elements that hold a code's text, and those that only point to it.
_CODES = ("ph", "bpt", "ept", "it", "x", "bx", "ex")


@dataclass(frozen=True)
class Unit:
    """One part of one template, clause or layout."""

    # The `original` of its `<file>`.
    original: str
    source_locale: str
    locale: str
    part: str
    source: str
    target: str
    state: str
    # Stands for the translation as it was exported. It travels in `extradata`.
    exported: str
    note: str = ""
    has_empty_segment: bool = False


def write(units: Iterable[Unit]) -> bytes:
    store: Any = Xliff1File.parsestring(_EMPTY)
    for unit in units:
        file = store.getfilenode(unit.original)
        if file is None:
            file = store.createfilenode(unit.original, unit.source_locale, unit.locale)
            store.document.getroot().append(file)
        store.switchfile(unit.original)
        try:
            _add(store, unit)
        except ValueError:
            raise Refused(f"{unit.original}, {unit.part}: XML cannot hold its control characters.") from None
    return bytes(store)


def _add(store: Any, unit: Unit) -> None:
    added = Xliff1Unit("")
    store.addunit(added)
    added.setid(unit.part)
    added.xmlelement.attrib.update({"resname": PART_NAMES[unit.part], "extradata": unit.exported})
    target = etree.SubElement(added.xmlelement, added.namespaced("target"), state=unit.state)
    numbers, ids = count(1), defaultdict[str, deque[str]](deque)
    for code in _fill(added.source_dom, unit.source, unit.part):
        code.set("id", str(next(numbers)))
        ids[code.text].append(code.get("id"))
    for code in _fill(target, unit.target, unit.part):
        code.set("id", ids[code.text].popleft() if ids[code.text] else str(next(numbers)))
    added.addnote(unit.note, origin="developer")


def _fill(element: Any, text: str, part: str) -> list[Any]:
    """Put the text into the element, and return its codes."""
    codes = []
    element.text, *rest = _words_and_codes(text, part)
    for code, words in zip(rest[::2], rest[1::2], strict=True):
        codes.append(etree.SubElement(element, etree.QName(etree.QName(element).namespace, "ph")))
        codes[-1].text, codes[-1].tail = code, words
    return codes


def _words_and_codes(text: str, part: str) -> list[str]:
    """Words and codes in turn, starting and ending with words, which may be empty."""
    pieces, follows_structure = [""], False
    for each in split(text, part):
        if not isinstance(each, Placeholder):
            pieces[-1] += each
            continue
        first, *rest = each.pieces
        is_structure = each.kind == "tag" and bool(_STRUCTURE.match(first))
        if is_structure and follows_structure and not pieces[-1].strip():
            first = "".join([*pieces[-2:], first])
            del pieces[-2:]
        pieces += [first, *rest, ""]
        follows_structure = is_structure
    return pieces


def read(content: bytes) -> list[Unit]:
    if len(content) > MAX_FILE_BYTES:
        raise Refused(
            f"An XLIFF file has at most {MAX_FILE_BYTES // 1_000_000} MB. Export fewer templates at once."
        )
    try:
        # It loads no DTD and expands no entity.
        store: Any = Xliff1File(content)
    except (etree.XMLSyntaxError, ParseError) as error:
        raise Refused(f"This cannot be read as XML: {getattr(error, 'msg', error)}.") from None
    except (ValueError, AssertionError, StopIteration):
        raise Refused(
            "This is not XLIFF 1.2. Have it saved in the format in which it was exported."
        ) from None
    if store.document.docinfo.doctype:
        raise Refused("A file with a DOCTYPE or entities is not read. Have it saved without them.")
    if not store.units:
        raise Refused("This file has no units of translation.")
    return [_unit(unit, store) for unit in store.units]


def _unit(unit: Any, store: Any) -> Unit:
    file: Any = next(unit.xmlelement.iterancestors(store.namespaced("file")), {})
    source, target = (unit.xmlelement.find(store.namespaced(name)) for name in ("source", "target"))
    codes = {each.get("id"): "".join(each.itertext()) for each in _inline(source) if _name(each) in _CODES}
    segments = _segments(unit.xmlelement.find(store.namespaced("seg-source")), codes)
    translated = _segments(target, codes)
    attributes = {} if target is None else target.attrib
    return Unit(
        original=file.get("original", ""),
        source_locale=file.get("source-language", ""),
        locale=file.get("target-language", ""),
        part=unit.xmlelement.get("id", ""),
        source=_text(source, codes),
        target=_text(target, codes),
        state=attributes.get("state", ""),
        exported=unit.xmlelement.get("extradata", ""),
        has_empty_segment=bool(translated)
        and any(not translated.get(mid) for mid in translated | segments if segments.get(mid, True)),
    )


def _inline(element: Any) -> Iterator[Any]:
    return iter(()) if element is None else element.iterdescendants(etree.Element)


def _name(element: Any) -> str:
    return str(etree.QName(element).localname)


def _segments(element: Any, codes: dict[str, str]) -> dict[str, str]:
    marks = (each for each in _inline(element) if each.get("mtype") == "seg")
    return {each.get("mid"): _text(each, codes).strip() for each in marks}


def _text(element: Any, codes: dict[str, str]) -> str:
    """With each code's own text, or that of the source's code with its id where a tool has left it out."""
    if element is None:
        return ""
    pieces = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str):
            is_bare = _name(child) in _CODES and not child.text
            # A code that the source lacks becomes a placeholder that no source has.
            pieces.append(codes.get(child.get("id"), "{{ ? }}") if is_bare else _text(child, codes))
        pieces.append(child.tail or "")
    return "".join(pieces)
