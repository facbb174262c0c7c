"""Reads a set of files together, so that templates find their clauses and layouts, and checks them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from notifications.content.checks.shared_wording import find_shared_problems
from notifications.content.document import SharedWording
from notifications.content.engine.shared import with_shared
from notifications.content.translations import checks as translations
from templates_admin.files import format as file_format
from templates_admin.files.format import AnyFile, BadFile, SharedFile, TemplateFile

Library = Mapping[str, SharedWording]


def shared_in(files: list[AnyFile]) -> dict[str, SharedWording]:
    return {file.key: file.wording for file in files if isinstance(file, SharedFile)}


def shared_beside(paths: list[Path]) -> Library:
    """The clauses and layouts in the folders of those paths that are files."""
    files = []
    for folder in dict.fromkeys(path.parent for path in paths if path.is_file()):
        for path in sorted(folder.glob("*.toml")):
            with suppress(BadFile):
                files.append(file_format.load(path))
    return shared_in(files)


def read_all(
    paths: list[Path], library: Library, is_known: Callable[[AnyFile], bool] = lambda _: False
) -> list[AnyFile]:
    """These files, and the .toml files under these folders. Every problem is reported at once.

    `library` has the clauses and layouts that need not be among them. A file that `is_known` is not checked.
    """
    files, problems = _load_all(paths)
    library = {**library, **shared_in(files)}
    in_shared: list[str] = []
    for file in files:
        if isinstance(file, SharedFile) and not is_known(file):
            found = find_shared_problems(file.key, file.wording, library) or translations.problems(
                file.wording
            )
            in_shared += [each.message for each in found]
            problems += map(file.source.describe, found)
    for index, file in enumerate(files):
        if isinstance(file, TemplateFile):
            files[index] = file = replace(file, document=with_shared(file.document, library))
            # A fault in a clause would otherwise be repeated for each template that uses it.
            repeats = tuple(f": {message}" for message in in_shared)
            found = [] if is_known(file) else file.problems()
            problems += [file.source.describe(each) for each in found if not each.message.endswith(repeats)]
    if problems or not files:
        raise BadFile("\n".join(problems) or "There is no .toml file there.")
    return files


def _load_all(paths: list[Path]) -> tuple[list[AnyFile], list[str]]:
    files: dict[tuple[type, str], AnyFile] = {}
    problems = []
    found = (each for path in paths for each in (sorted(path.rglob("*.toml")) if path.is_dir() else [path]))
    for path in dict.fromkeys(found):
        try:
            file = file_format.load(path)
            if files.setdefault((type(file), file.key), file) is not file:
                problems.append(f"{path}: Another file already has the key {file.key}.")
        except BadFile as bad:
            problems.append(bad.message)
    return list(files.values()), problems


def warnings(files: list[AnyFile]) -> Iterator[str]:
    """What a reader should look at in the translations, although it may be right."""
    for file in files:
        for flag in translations.flags(file.document if isinstance(file, TemplateFile) else file.wording):
            yield f"{file.source.place(flag.part, flag.line)}: Warning: {flag.message}"
