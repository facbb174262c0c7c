"""Checks an evidence pack. It needs no database, no network and none of the instance's keys."""

import csv
import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import orjson

from notifications.core.errors import Refused
from notifications.evidence.packs import layout
from notifications.evidence.seals import merkle, signatures


def _is_confirmed(given: dict[str, Any], statement: dict[str, Any], target: str) -> bool:
    """A value that the pack itself marks as not whole claims nothing."""
    confirmed = statement["matching"]["fixed"][target]
    if isinstance(confirmed, str):
        return bool(given["value"] == confirmed)
    return not given["is_whole"] or layout.value_hash(given["salt"], given["value"]) == confirmed["hash"]


def _mailing_problems(
    facts: dict[str, Any], sealed: list[tuple[str, dict[str, Any]]], read: Callable[[str], bytes]
) -> Iterator[str]:
    """What is checked in a mailing's report, beyond its signature and its sealed rows."""
    for warning in facts.get("warnings", ()):
        yield f"the instance itself reported {warning!r}"
    # Only version 0.1.0 sealed the name. It is now a note, which the pack's signature covers.
    if any(
        kind == "mailing" and (row["id"] != facts["id"] or row["name"] not in ("", facts["name"]))
        for kind, row in sealed
    ):
        yield "its name is not that of the sealed mailing"
    confirmations = {row["number"]: row for kind, row in sealed if kind == "confirmation"}
    if sorted(confirmations) != [file["number"] for file in facts["files"]]:
        yield "its files are not those that were confirmed"
        return
    for file in facts["files"]:
        name, statement = f"file {int(file['number'])}", file["statement"]
        confirmation = confirmations[file["number"]]
        digest = hashlib.sha256(orjson.dumps(statement, option=orjson.OPT_SORT_KEYS)).hexdigest()
        stated = (digest, facts["id"], file["prepared_by"], file["confirmed_by"])
        if stated != tuple(confirmation[key] for key in ("digest", "mailing_id", "preparer_name", "name")):
            yield f"{name} is not what the sealed confirmation stands for"
        if not all(
            _is_confirmed(given, statement, target) for target, given in file.get("values", {}).items()
        ):
            yield f"a value given for every row of {name} is not the one that was confirmed"
        revision = orjson.loads(read(f"revisions/{statement['revision']}.json"))["rows"][0]["row"]
        if orjson.loads(revision)["hash"] != statement["revision_hash"]:
            yield f"{name} was confirmed for other wording than the pack holds"
    yield from _line_problems(facts, read)


def _line_problems(facts: dict[str, Any], read: Callable[[str], bytes]) -> Iterator[str]:
    """Each uploaded row must be on exactly one line, and the totals must be those of the lines."""
    numbers, everyone = defaultdict[int, list[int]](list), Counter[str]()
    for file in facts["files"]:
        counted = Counter[str]()
        for part in file["lines"]:
            for line in csv.DictReader(io.TextIOWrapper(io.BytesIO(read(part)), "utf-8-sig", newline="")):
                counted[line["outcome"]] += 1
                # 0.1.0 wrote a line for each row.
                places = (
                    _PLACE.findall(line["all_rows"])
                    if "all_rows" in line
                    else [(file["number"], line["row"])]
                )
                for number, row in places:
                    numbers[int(number)].append(int(row))
        everyone += counted
        if counted != Counter(file["totals"]):
            yield f"the totals of file {int(file['number'])} are not those of its lines"
    if everyone != Counter(facts.get("totals", everyone)):
        yield "its totals are not those of its lines"
    for file in facts["files"]:
        found, rows = numbers[file["number"]], int(file["statement"]["rows"])
        if not len(found) == len(set(found)) == rows:
            yield f"file {int(file['number'])} does not have one line for each of its {rows:,} rows"


_PLACE = re.compile(r"file (\d+), row (\d+)")
_LARGEST_FILE = 256 * 1024 * 1024
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_NOT_A_ZIP = (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError)
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError, csv.Error)


@dataclass
class Verdict:
    """What a check found. The pack is intact if there are no `problems`."""

    fingerprint: str = ""
    files: int = 0
    notices: int = 0
    rows: int = 0
    # For a mailing's report.
    lines: int | None = None
    uploaded_rows: int = 0
    problems: list[str] = field(default_factory=list)


def check_pack(path: Path, expected_key: str = "") -> Verdict:
    """`path` is the zip, or the folder that it was unpacked into. The key is given by its fingerprint or whole."""
    try:
        if path.is_dir():
            names = [file.relative_to(path).as_posix() for file in path.rglob("*") if not file.is_dir()]
            return _Checker(names, lambda name: (path / name).open("rb")).check(expected_key)
        with zipfile.ZipFile(path) as archive:
            return _check_zip(archive, expected_key)
    except OSError as error:
        raise Refused(f"{path} cannot be read ({error.strerror}).") from None
    except _NOT_A_ZIP:
        raise Refused(f"{path} is not a zip file, or has been cut short.") from None


def check_upload(file: IO[bytes], most_bytes: int) -> Verdict:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > most_bytes:
                raise Refused(
                    "This pack is too large for the page. Check it with “noticeledger evidence verify”.",
                    field="pack",
                )
            return _check_zip(archive, "")
    except _NOT_A_ZIP:
        raise Refused("This is not a zip file, or it has been cut short.", field="pack") from None


def _check_zip(archive: zipfile.ZipFile, expected_key: str) -> Verdict:
    names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    return _Checker(names, archive.open).check(expected_key)


class _Checker:
    def __init__(self, names: list[str], open_file: Callable[[str], IO[bytes]]) -> None:
        self._names = Counter(names)
        self._open = open_file
        self._verdict = Verdict()
        self._seals: dict[int, dict[str, Any]] = {}
        self._revisions: set[int] = set()

    def check(self, expected_key: str) -> Verdict:
        with self._reading(layout.MANIFEST):
            manifest = self._check_manifest(expected_key)
            self._check_files(manifest["files"])
            with self._reading(layout.SEALS):
                self._check_seals(manifest["key"])
            for name in filter(layout.REVISION.fullmatch, manifest["files"]):
                with self._reading(name):
                    self._check_revision(name, manifest["files"])
            for name in filter(layout.RECORD.fullmatch, manifest["files"]):
                with self._reading(name):
                    self._check_notice(name, manifest["files"])
            if "mailing" in manifest:
                with self._reading(layout.MAILING):
                    self._check_mailing(layout.MAILING)
        self._verdict.problems = list(dict.fromkeys(self._verdict.problems))
        return self._verdict

    def _fault(self, name: str, text: str) -> None:
        self._verdict.problems.append(f"{name if name.isprintable() else ascii(name)}: {text}")

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self._fault(refusal.field, refusal.message)
        except _UNREADABLE:
            self._fault(name, "it is damaged, and cannot be read")
        except _MALFORMED:
            self._fault(name, "it is not in the pack's format")

    def _read(self, name: str) -> bytes:
        if name not in self._names:
            raise Refused("it is missing", field=name)
        with self._open(name) as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise Refused("it is larger than any file of a pack", field=name)
        return content

    def _check_manifest(self, expected_key: str) -> dict[str, Any]:
        content = self._read(layout.MANIFEST)
        manifest: dict[str, Any] = orjson.loads(content)
        if manifest["format"] != layout.FORMAT:
            raise Refused(f"its format is not {layout.FORMAT}", field=layout.MANIFEST)
        self._verdict.fingerprint = signatures.fingerprint(manifest["key"])
        if not signatures.is_signed(manifest["key"], content, self._read(layout.SIGNATURE).decode()):
            self._fault(
                layout.MANIFEST, f"{layout.SIGNATURE} is not its signature, so one of the two was changed"
            )
        if expected_key and expected_key not in (manifest["key"], self._verdict.fingerprint):
            self._fault(layout.MANIFEST, "it is signed with another key than the one expected")
        for warning in manifest.get("warnings", ()):
            self._fault(layout.MANIFEST, f"the instance itself reported {warning!r}")
        return manifest

    def _check_files(self, listed: dict[str, str]) -> None:
        self._verdict.files = len(listed)
        for name, times in self._names.items():
            if times > 1:
                self._fault(name, "it is in the zip more than once")
            if name not in listed and name not in (layout.MANIFEST, layout.SIGNATURE):
                self._fault(name, "it was added: the manifest does not list it")
        for name, digest in listed.items():
            with self._reading(name):
                if hashlib.sha256(self._read(name)).hexdigest() != digest:
                    self._fault(name, "it was changed")

    def _check_seals(self, key: str) -> None:
        trusted = {key}
        # Newest first, so that each key is vouched for by its successor before it is met.
        for seal in reversed(orjson.loads(self._read(layout.SEALS))):
            payload = orjson.loads(seal["statement"])
            if payload["key"] in trusted and signatures.is_signed(
                payload["key"], seal["statement"].encode(), seal["signature"]
            ):
                self._seals[payload["number"]] = payload
                if payload["kind"] == signatures.TAKEOVER:
                    trusted.add(payload["previous_key"])
            else:
                self._fault(
                    layout.SEALS,
                    f"seal {int(payload['number'])} is not signed by the pack's key or an earlier one",
                )

    def _proven_rows(self, name: str, entries: list[dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
        rows = []
        for entry in entries:
            row, seal = orjson.loads(entry["row"]), self._seals.get(entry["seal"])
            proof = [bytes.fromhex(node) for node in entry["proof"]]
            root = seal and merkle.root_from(
                merkle.leaf_hash(entry["row"]), entry["index"], seal["size"], proof
            )
            if not (seal and root and (root.hex(), entry["kind"]) == (seal["root"], seal["kind"])):
                self._fault(name, f"{entry['kind']!r} row {row['id']!r} is not one that was sealed")
            rows.append((entry["kind"], row))
        self._verdict.rows += len(rows)
        return rows

    def _check_revision(self, name: str, listed: dict[str, str]) -> None:
        (_, revision), *others = self._proven_rows(name, orjson.loads(self._read(name))["rows"])
        self._revisions.add(revision["id"])
        document = orjson.dumps(orjson.loads(revision["document_json"]), option=orjson.OPT_SORT_KEYS)
        if hashlib.sha256(document).hexdigest() != revision["hash"]:
            self._fault(name, "the wording is not what the revision's hash stands for")
        self._check_carried(orjson.loads(document), listed)
        for kind, row in others:
            if kind == "audit_event":
                if row["detail"]["hash"] != revision["hash"]:
                    self._fault(name, "it holds a comment on other wording")
            elif (row["revision_id"], row.get("revision_hash", revision["hash"])) != (
                revision["id"],
                revision["hash"],
            ):
                self._fault(name, "it holds a signature of other wording")

    def _check_carried(self, holder: dict[str, Any], listed: dict[str, str], notice_id: str = "") -> None:
        """Each file has been compared with the manifest, so it is enough to compare the manifest."""
        files = [
            ("attachment", layout.attachment(file, notice_id), file) for file in holder.get("attachments", ())
        ]
        for part in (holder, *holder.get("shared", {}).values()):
            files += [("image", layout.image(file), file) for file in part.get("images", ())]
        for kind, name, file in files:
            if name not in listed:
                self._fault(name, f"this {kind} is missing")
            elif listed[name] != file["sha256"]:
                self._fault(name, f"it is not the {kind} that was sealed")

    def _check_mailing(self, name: str) -> None:
        facts = orjson.loads(self._read(name))
        for problem in _mailing_problems(facts, self._proven_rows(name, facts["rows"]), self._read):
            self._fault(name, problem)
        self._verdict.lines = sum(sum(file["totals"].values()) for file in facts["files"])
        self._verdict.uploaded_rows = sum(file["statement"]["rows"] for file in facts["files"])

    def _check_notice(self, name: str, listed: dict[str, str]) -> None:
        self._verdict.notices += 1
        record, folder = orjson.loads(self._read(name)), name.rpartition("/")[0]
        (_, notice), *others = self._proven_rows(name, record["rows"])
        if folder != layout.folder_of(notice["id"]):
            self._fault(name, "it is the record of another notice")
        if notice["revision_id"] not in self._revisions:
            self._fault(name, "its revision is not in the pack")
        for kind, row in others:
            if row.get("notice_id", row.get("object_id")) != notice["id"]:
                self._fault(name, "it holds a row about another notice")
            if kind == "attempt" and row["content_hash"] != notice[f"{row['channel']}_hash"]:
                self._fault(name, "an attempt carried other content than the notice's")
        for channel in layout.CHANNELS:
            if (file := f"{folder}/{channel}.json") in listed:
                salted = record["salt"].encode() + self._read(file)
                if hashlib.sha256(salted).hexdigest() != notice[f"{channel}_hash"]:
                    self._fault(file, "it is not the content that the sealed notice stands for")
                self._check_carried(orjson.loads(self._read(file)), listed, notice["id"])
            elif notice[f"{channel}_hash"] and all(kind != "removal" for kind, _ in others):
                self._fault(file, "it is missing, and no purge or erasure is on record")
        for warning in record["warnings"]:
            self._fault(name, f"the instance itself reported {warning!r}")
