"""Opens a Word file's parts within limits, and packs the changed ones for mammoth."""

import io
import posixpath
import zipfile
from xml.etree.ElementTree import Element, tostring

from defusedxml.ElementTree import iterparse

from notifications.core.errors import Refused

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
MAX_UNPACKED_BYTES = 50_000_000
MAX_XML_BYTES = 10_000_000
MAX_ELEMENTS = 100_000
MAX_DEPTH = 100
_MAX_PARTS = 1000
_STRICT = {
    b"http://purl.oclc.org/ooxml/wordprocessingml/main": W[1:-1].encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": R[1:-1].encode(),
}
_TOO_LONG = "The document is too long or too intricate for an email. Copy the notice into a file of its own."


def value_of(parent: Element | None, path: str) -> str | None:
    """The `w:val` at a path such as `pPr/pStyle`."""
    found = None if parent is None else parent.find("/".join(W + step for step in path.split("/")))
    return None if found is None else found.get(f"{W}val", "")


def is_on(parent: Element | None, path: str) -> bool:
    return value_of(parent, path) not in (None, "0", "false", "off")


class Package:
    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._elements = self._bytes = 0
        self._names = set(self._zip.namelist())
        parts = self._zip.infolist()
        # No more of a part is read than its stated size, but only these two methods unpack in small steps.
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise zipfile.BadZipFile
        if len(parts) > _MAX_PARTS or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise Refused(
                f"The file unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB or {_MAX_PARTS:,} parts."
            )
        [self._path] = _paths(self._relationships_of(""), "officeDocument")
        self._relationships = self._relationships_of(self._path)
        self._document = self._parse(self._path)
        [self.body] = self._document.findall(f"{W}body")

    def part(self, kind: str) -> Element:
        """The one of this kind, such as `styles`, or else an empty element."""
        return next(map(self._adopt, _paths(self._relationships, kind)), Element(kind))

    def referred_to(self, reference: Element) -> Element:
        [path] = (
            each.attrib["Target"] for each in self._relationships if each.get("Id") == reference.get(f"{R}id")
        )
        return self._adopt(path[1:])

    def repacked(self, styles: Element) -> io.BytesIO:
        """The document as it now is, with no XML that has not passed the limits."""
        for each in list(self._relationships):
            if posixpath.basename(each.attrib["Type"]) not in ("image", "hyperlink"):
                self._relationships.remove(each)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("word/document.xml", tostring(self._document))
            archive.writestr("word/styles.xml", tostring(styles))
            # An image gets a name of ours, so that it cannot pass for one of the parts above.
            names: dict[str, str] = {}
            for each in self._relationships:
                if (
                    each.get("TargetMode") != "External"
                    and (path := each.attrib["Target"][1:]) in self._names
                ):
                    if path not in names:
                        names[path] = f"media/{len(names)}"
                        archive.writestr(f"word/{names[path]}", self._read(path))
                    each.set("Target", names[path])
            archive.writestr("word/_rels/document.xml.rels", tostring(self._relationships))
        return packed

    def _adopt(self, path: str) -> Element:
        """A part whose links and images still work when its content is moved into the document."""
        root = self._parse(path)
        for each in self._relationships_of(path):
            each.set("Id", f"{path} {each.get('Id')}")
            self._relationships.append(each)
        for element in root.iter():
            element.attrib.update(
                {name: f"{path} {id_}" for name, id_ in element.items() if name.startswith(R)}
            )
        return root

    def _relationships_of(self, path: str) -> Element:
        """With each target as a path from the root."""
        folder, name = posixpath.split(path)
        own = posixpath.join(folder, "_rels", f"{name}.rels")
        found = self._parse(own) if own in self._names else Element("Relationships")
        for each in found:
            if each.get("TargetMode") != "External":
                each.set("Target", posixpath.normpath(posixpath.join("/", folder, each.attrib["Target"])))
        return found

    def _read(self, path: str) -> bytes:
        with self._zip.open(path) as part:
            return part.read(self._zip.getinfo(path).file_size)

    def _parse(self, path: str) -> Element:
        self._bytes += self._zip.getinfo(path).file_size
        if self._bytes > MAX_XML_BYTES:
            raise Refused(_TOO_LONG)
        content, depth = self._read(path), 0
        for strict, usual in _STRICT.items():
            content = content.replace(strict, usual)
        events = iterparse(io.BytesIO(content), ("start", "end"), forbid_dtd=True)
        for event, _ in events:
            depth += 1 if event == "start" else -1
            self._elements += event == "start"
            if depth > MAX_DEPTH or self._elements > MAX_ELEMENTS:
                raise Refused(_TOO_LONG)
        root: Element = events.root
        return root


def _paths(relationships: Element, kind: str) -> list[str]:
    return [each.attrib["Target"][1:] for each in relationships if each.attrib["Type"].endswith(f"/{kind}")]
