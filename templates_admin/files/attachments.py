"""Reads and writes attachments and images, as files beside the TOML file."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from notifications.content import attachment_storage, image_storage, images
from notifications.content.attachments import File, check_size
from notifications.content.document import FixedFile
from notifications.content.models import Revision
from notifications.core.errors import Refused

_SHAPE = 'Write each as [[attachments]] with file = "terms.pdf", and optionally name and locale.'
_IMAGE_SHAPE = 'Write each as [[images]] with file = "logo.png", and optionally name.'


def place(key: str, file: FixedFile) -> PurePosixPath:
    return PurePosixPath(f"{key}.files", file.locale or "", file.name)


def as_table(key: str, file: FixedFile) -> dict[str, str]:
    return {"file": str(place(key, file)), **({"locale": file.locale} if file.locale else {})}


def image_place(key: str, file: File) -> PurePosixPath:
    return PurePosixPath(f"{key}.files", "images", file.name)


def image_tables(key: str, files: Iterable[File]) -> list[dict[str, str]]:
    return [{"file": str(image_place(key, file))} for file in files]


def load(tables: object, folder: Path) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """The document's entries for these tables, and each file's bytes by its SHA-256."""
    if not isinstance(tables, list) or not all(map(_is_well_formed, tables)):
        raise Refused(_SHAPE, field="attachments")
    return _load(tables, folder, File.of, "attachments")


def load_images(tables: object, folder: Path) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """As `load`. A path alone can stand for a table."""
    if isinstance(tables, list):
        tables = [{"file": each} if isinstance(each, str) else each for each in tables]
    if not isinstance(tables, list) or not all(
        _is_well_formed(each) and "locale" not in each for each in tables
    ):
        raise Refused(_IMAGE_SHAPE, field="images")
    return _load(tables, folder, images.image_file, "images")


def _load(
    tables: list[dict[str, str]], folder: Path, make: Callable[[str, bytes], File], part: str
) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    entries, contents = [], {}
    for table in tables:
        try:
            content = _read(folder, table["file"], is_image=part == "images")
            file = make(table.get("name", PurePosixPath(table["file"]).name), content)
        except OSError as error:
            raise Refused(f"{table['file']}: {error.strerror}.", field=part) from None
        except ValueError as error:
            raise Refused(f"{table['file']}: {error}.", field=part) from None
        entries.append(file.model_dump() | ({"locale": table["locale"]} if "locale" in table else {}))
        contents[file.sha256] = content
    return entries, contents


def _is_well_formed(table: object) -> bool:
    return (
        isinstance(table, dict)
        and {"file"} <= table.keys() <= {"file", "name", "locale"}
        and all(isinstance(value, str) for value in table.values())
    )


def _read(folder: Path, relative: str, *, is_image: bool) -> bytes:
    path = (folder / relative).resolve()
    # Whoever can change a template file must not be able to mail out any file that the command can read.
    if not path.is_relative_to(folder.resolve()):
        raise ValueError("Keep it in the template file's folder, or in a folder below that")
    if is_image and path.stat().st_size > images.MAX_BYTES:
        images.check_allowed(path.name, path.stat().st_size)
    check_size(path.stat().st_size)
    return path.read_bytes()


def stored_contents(revision: Revision) -> dict[str, bytes]:
    """The bytes of its attachments and its own images, by SHA-256."""
    read = partial(attachment_storage.read, revision.template_id)
    document = revision.document
    return _stored(document.attachments, read, str(revision)) | stored_images(document.images, str(revision))


def stored_images(files: Iterable[File], owner: str) -> dict[str, bytes]:
    return _stored(files, image_storage.read, owner)


def _stored(files: Iterable[File], read: Callable[[str], bytes | None], owner: str) -> dict[str, bytes]:
    contents = {}
    for file in files:
        if (content := read(file.sha256)) is None:
            raise Refused(f"The stored “{file.name}” of {owner} is missing or damaged.")
        contents[file.sha256] = content
    return contents
