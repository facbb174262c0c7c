"""Reads and writes a template's attachments, as files beside its TOML file."""

from pathlib import Path, PurePosixPath
from typing import Any

from notifications.content import attachment_storage
from notifications.content.attachments import File, check_size, normalise_name
from notifications.content.document import FixedFile
from notifications.content.models import Revision
from notifications.core.errors import Refused

_SHAPE = 'Write each as [[attachments]] with file = "terms.pdf", and optionally name and locale.'


def place(key: str, file: FixedFile) -> PurePosixPath:
    return PurePosixPath(f"{key}.files", file.locale or "", file.name)


def as_table(key: str, file: FixedFile) -> dict[str, str]:
    return {"file": str(place(key, file)), **({"locale": file.locale} if file.locale else {})}


def load(tables: object, folder: Path) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """The document's entries for these tables, and each file's bytes by its SHA-256."""
    if not isinstance(tables, list) or not all(map(_is_well_formed, tables)):
        raise Refused(_SHAPE, field="attachments")
    entries, contents = [], {}
    for table in tables:
        try:
            name = normalise_name(table.get("name", PurePosixPath(table["file"]).name))
            file = File.of(name, content := _read(folder, table["file"]))
        except OSError as error:
            raise Refused(f"{table['file']}: {error.strerror}.", field="attachments") from None
        except ValueError as error:
            raise Refused(f"{table['file']}: {error}.", field="attachments") from None
        entries.append({**file.model_dump(), "locale": table.get("locale")})
        contents[file.sha256] = content
    return entries, contents


def _is_well_formed(table: object) -> bool:
    return (
        isinstance(table, dict)
        and {"file"} <= table.keys() <= {"file", "name", "locale"}
        and all(isinstance(value, str) for value in table.values())
    )


def _read(folder: Path, relative: str) -> bytes:
    path = (folder / relative).resolve()
    # Whoever can change a template file must not be able to mail out any file that the command can read.
    if not path.is_relative_to(folder.resolve()):
        raise ValueError("Keep it in the template file's folder, or in a folder below that")
    check_size(path.stat().st_size)
    return path.read_bytes()


def write(revision: Revision, folder: Path) -> None:
    for file in revision.document.attachments:
        if (content := attachment_storage.read(revision.template_id, file.sha256)) is None:
            raise Refused(f"The stored “{file.name}” of {revision} is missing or damaged.")
        path = folder / place(revision.template.key, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
