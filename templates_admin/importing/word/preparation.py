"""Writes into a Word document, as text, what mammoth would leave out: numbers, merge fields, notes and margins."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement

from templates_admin.importing.report import Report
from templates_admin.importing.word.numbering import Numbering, Styles
from templates_admin.importing.word.package import Package, W, is_on, value_of

# Starts each paragraph, with its place in the file and its list label.
START = re.compile("\ue000([^\ue001]*)\ue001([^\ue002]*)\ue002")
_PRIVATE = re.compile("[\ue000-\ue002]")
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_ALTERNATIVE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Choice"
_MERGE_FIELD = re.compile(r'MERGEFIELD\s+(?:"([^"]+)"|(\S+))(.*)', re.IGNORECASE | re.DOTALL)
# Their shown text is the same for every recipient.
_AS_SHOWN = {"HYPERLINK", "REF", "NOTEREF", "SEQ", "STYLEREF", "FORMTEXT", "FORMCHECKBOX"}
_UNCONVERTED = {
    f"{_MATH}oMath": "An equation",
    f"{_MATH}oMathPara": "An equation",
    f"{W}object": "An embedded object",
    f"{W}altChunk": "An embedded document",
}
_LOST_FORMATS = {
    "u": "Underlining is not kept.",
    "caps": "Capitals that come from a format are not kept.",
    "vertAlign": "Raised and lowered text now stands on the line.",
}


def _text_of(element: Element) -> str:
    kinds = (f"{W}t", f"{W}delText", f"{_MATH}t")
    return " ".join("".join(each.text or "" for each in element.iter() if each.tag in kinds).split())


def _run(text: str) -> Element:
    run = Element(f"{W}r")
    SubElement(run, f"{W}t").text = text
    return run


def _set_text(run: Element, text: str) -> None:
    """It keeps its format."""
    run[:] = [*run.findall(f"{W}rPr"), *_run(text)]


def _field_tag(name: str) -> str:
    return "{{[" + re.sub(r"\W+", "_", name).strip("_") + "]}}"


@dataclass
class _Field:
    place: str
    instruction: str = ""
    runs: list[Element] = field(default_factory=list)
    # Those of them that Word shows.
    shown: list[Element] | None = None


class Preparation:
    def __init__(self, package: Package, report: Report) -> None:
        self._package, self._report, self._body = package, report, package.body
        self.styles = package.part("styles")
        self._styles = Styles(self.styles)
        self._places: dict[Element, str] = {}
        self._noted: set[str] = set()

    def apply(self) -> None:
        self._name_places(self._body)
        self._add_margins()
        self._add_notes()
        self._prune(self._body, "the document")
        self._spell_out_fields()
        self._mark_paragraphs()

    def _name_places(self, part: Element, name: str = "") -> None:
        written = [each for each in part.iter(f"{W}p") if _text_of(each) or each.find(f".//{W}r") is not None]
        self._places |= {each: name or f"paragraph {number}" for number, each in enumerate(written, 1)}

    def _add_margins(self) -> None:
        """A legal footer often stands in the page's footer, and an email has one page."""
        seen = set()
        for kind in ("header", "footer"):
            for reference in list(self._body.iter(f"{W}{kind}Reference")):
                part = self._package.referred_to(reference)
                content = _text_of(part), sum(1 for _ in part.iter(f"{W}drawing"))
                if any(content) and content not in seen:
                    seen.add(content)
                    self._name_places(part, f"the page {kind}")
                    at, where = (0, "start") if kind == "header" else (len(self._body), "end")
                    self._body[at:at] = list(part)
                    self._report.note(f"the page {kind}", f"It now stands at the {where} of the email.")

    def _add_notes(self) -> None:
        count = 0
        for kind in ("footnote", "endnote"):
            notes = {each.get(f"{W}id"): each for each in self._package.part(f"{kind}s")}
            for reference in list(self._body.iter(f"{W}{kind}Reference")):
                if (note := notes.pop(reference.get(f"{W}id"), None)) is None:
                    continue
                count += 1
                reference.tag, reference.text = f"{W}t", f" [{count}]"
                self._name_places(note, f"{kind} {count}")
                for paragraph in note.findall(f"{W}p")[:1]:
                    paragraph.insert(0, _run(f"[{count}]"))
                self._body.extend(note)
        for comment in self._package.part("comments"):
            self._report.note("", f"A reviewer's comment is left out: {_text_of(comment)}")

    def _prune(self, parent: Element, place: str) -> None:
        """Takes out what Word does not print, and marks what an email cannot hold."""
        kept: list[Element] = []
        for each in parent:
            here, name = self._places.get(each, place), each.tag.removeprefix(W)
            if name in ("del", "moveFrom") and len(each):
                self._report.note(here, f"A tracked deletion is taken as accepted: {_text_of(each)}")
            elif name == "r" and self._has_format(each, "vanish"):
                self._report.note(here, f"Hidden text is left out: {_text_of(each)}")
            elif what := _UNCONVERTED.get(each.tag) or _drawing(each):
                mark = _run(self._report.to_do(here, f"{what} cannot be converted. {_text_of(each)}"))
                kept += _fitted(mark, parent)
            elif name == "sdt" and (label := _prompt_of(each)):
                kept += _fitted(_run(_field_tag(label)), parent)
            elif name == "fldSimple":
                self._prune(each, here)
                kept += _as_runs(each)
            elif each.tag != _ALTERNATIVE and name not in ("commentReference", "footnoteRef", "endnoteRef"):
                self._prune(each, here)
                self._note_format(each, here)
                kept.append(each)
        parent[:] = kept

    def _has_format(self, run: Element, name: str) -> bool:
        sources = [run, *self._styles.chain(value_of(run, "rPr/rStyle"))]
        return next(
            (is_on(each, f"rPr/{name}") for each in sources if value_of(each, f"rPr/{name}") is not None),
            False,
        )

    def _note_format(self, element: Element, place: str) -> None:
        if element.tag == f"{W}t":
            element.text = _PRIVATE.sub("", element.text or "")
        elif element.tag == f"{W}ins" and len(element):
            self._report.note(place, f"A tracked insertion is taken as accepted: {_text_of(element)}")
        elif element.tag == f"{W}r" and (text := _text_of(element)):
            if self._has_format(element, "strike") or self._has_format(element, "dstrike"):
                _set_text(element, self._report.to_do(place, f"This was struck through: {text}"))
            for name, message in _LOST_FORMATS.items():
                is_used = value_of(element, f"rPr/{name}") not in (None, "0", "false", "none", "baseline")
                # A raised digit can change a number, so each is listed.
                if is_used and (name not in self._noted or name == "vertAlign"):
                    self._noted.add(name)
                    self._report.note(place, f"{message} {text}" if name == "vertAlign" else message)

    def _spell_out_fields(self) -> None:
        """Word keeps a field as a row of runs: its start, its instruction, what it shows, and its end."""
        opened: list[_Field] = []
        place = "the document"
        for run in [each for each in self._body.iter() if each.tag in (f"{W}p", f"{W}r")]:
            place = self._places.get(run, place)
            mark = run.find(f"{W}fldChar")
            step = "" if mark is None else mark.get(f"{W}fldCharType")
            if step == "begin":
                opened.append(_Field(place))
            if not opened or run.tag == f"{W}p":
                continue
            current = opened[-1]
            current.runs.append(run)
            if step == "separate":
                current.shown = []
            elif step == "end":
                opened.pop()
                if opened and opened[-1].shown is None:
                    opened[-1].instruction += f"({current.instruction.strip()})"
                    opened[-1].runs += current.runs
                else:
                    self._replace(current)
            elif current.shown is None:
                current.instruction += "".join(each.text or "" for each in run.iterfind(f"{W}instrText"))
            else:
                current.shown.append(run)

    def _replace(self, found: _Field) -> None:
        instruction, shown = " ".join(found.instruction.split()), found.shown or []
        if instruction.partition(" ")[0].upper() in _AS_SHOWN:
            return
        if merged := _MERGE_FIELD.fullmatch(instruction):
            text = _field_tag(merged[1] or merged[2])
            if switches := re.sub(r"\\\* *MERGEFORMAT", "", merged[3], flags=re.IGNORECASE).strip():
                text += self._report.to_do(
                    found.place, f"Word formatted this field with {switches}. Use a filter."
                )
        else:
            was = "".join(map(_text_of, shown))
            message = f"Word's field {instruction} has no equivalent." + (f" It showed: {was}" if was else "")
            text = self._report.to_do(found.place, message)
        for run in found.runs:
            _set_text(run, "")
        _set_text((shown or found.runs)[0], text)

    def _mark_paragraphs(self) -> None:
        numbering, place = Numbering(self._package.part("numbering"), self._styles), "the document"
        for paragraph in self._body.iter(f"{W}p"):
            place, start = self._places.get(paragraph, place), ""
            if label := numbering.next_label(paragraph):
                start = f"{'   ' * label.level}{label.text or '-'} "
                if not label.is_exact:
                    self._report.note(place, f"Word spelt its number in another way than {label.text}")
            paragraph.insert(0, _run(f"\ue000{place}\ue001{start}\ue002"))


def _drawing(element: Element) -> str:
    """mammoth reads pictures and text boxes, and passes over other drawings without a word."""
    if element.tag not in (f"{W}drawing", f"{W}pict"):
        return ""
    names = {each.tag.rpartition("}")[2] for each in element.iter()}
    is_read = names & ({"blip"} if element.tag == f"{W}drawing" else {"imagedata", "txbxContent"})
    return "" if is_read else "A chart or a shape"


def _prompt_of(control: Element) -> str:
    """The name of a content control that nobody has filled in."""
    if value_of(control, "sdtPr/showingPlcHdr") is None or control.find(f"{W}sdtContent/{W}tc") is not None:
        return ""
    return value_of(control, "sdtPr/tag") or value_of(control, "sdtPr/alias") or ""


def _fitted(run: Element, parent: Element) -> list[Element]:
    """The run, in the form that can stand in this parent."""
    if parent.tag == f"{W}r":
        return list(run)
    if parent.tag not in (f"{W}body", f"{W}tc"):
        return [run]
    paragraph = Element(f"{W}p")
    paragraph.append(run)
    return [paragraph]


def _as_runs(simple: Element) -> list[Element]:
    """A simple field, in the form of any other."""
    begin, instruction, separate, end = (Element(f"{W}r") for _ in range(4))
    for run, step in ((begin, "begin"), (separate, "separate"), (end, "end")):
        SubElement(run, f"{W}fldChar", {f"{W}fldCharType": step})
    SubElement(instruction, f"{W}instrText").text = simple.get(f"{W}instr", "")
    return [begin, instruction, separate, *simple, end]
