import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.urls import reverse

from notifications.accounts.context import printed_url
from notifications.accounts.models import Instance
from notifications.content.languages import locale_named
from notifications.core import commands
from notifications.core.errors import Refused
from templates_admin.files import checking, services
from templates_admin.files.format import BadFile
from templates_admin.importing import services as importing
from templates_admin.preview import part_name


class Command(commands.Command):
    help = "Pull templates into files, check such files, push them for approval, or import Word or HTML."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, parser_class=argparse.ArgumentParser)
        pull = actions.add_parser("pull", help="write templates, clauses and layouts to files")
        pull.add_argument("folder", type=Path)
        pull.add_argument("names", nargs="*", metavar="KEY[@N]", help="everything, if none is named")
        pull.add_argument("--latest", action="store_true", help="the latest revision, not the released one")
        pull.add_argument("--force", action="store_true", help="overwrite changes that were never pushed")
        check = actions.add_parser("check", help="check files; needs no database")
        push = actions.add_parser("push", help="submit changed files for approval")
        for action in (check, push):
            action.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
        imports = actions.add_parser("import", help="put a Word or HTML file's wording into a draft")
        imports.add_argument("file", type=Path, metavar="FILE")
        imports.add_argument(
            "--key", default="", help="a new template's or an existing one's; else from the name"
        )
        imports.add_argument("--name", default="", help="a new template's; else the file's")
        imports.add_argument(
            "--language", default="", help="such as de or German; else the template's default"
        )
        imports.add_argument("--subject", default="", help="the email's subject; else an HTML file's title")
        imports.add_argument("--replace", action="store_true", help="replace the email in that language")
        for action in (push, imports):
            action.add_argument(
                "--as", dest="author", metavar="USERNAME", help="the author whose change this is"
            )
        push.add_argument(
            "-m", "--message", default="Pushed from a file.", help="what changed, for approvers"
        )
        push.add_argument(
            "--release", action="store_true", help="release without approval; test instances only"
        )
        push.add_argument(
            "--override",
            default="",
            metavar="REASON",
            help="release even if callers would break, or a translation is out of date",
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action != "check":
            # Refuses an instance that is not set up.
            Instance.current()
        try:
            for line in getattr(self, f"_{action}")(options):
                self.say(line)
        except BadFile as bad:
            self.stderr.write(bad.message)
            raise SystemExit(1) from None

    def _pull(self, options: dict[str, Any]) -> Iterator[str]:
        return services.pull(
            options["names"], options["folder"], latest=options["latest"], force=options["force"]
        )

    def _check(self, options: dict[str, Any]) -> list[str]:
        files = checking.read_all(options["paths"], checking.shared_beside(options["paths"]))
        for warning in checking.warnings(files):
            self.stderr.write(warning)
        return [f"{file.key} {file.hash}" for file in files]

    def _import(self, options: dict[str, Any]) -> Iterator[str]:
        path = options["file"]
        try:
            locale = options["language"] and locale_named(options["language"])
            with path.open("rb") as file:
                content = file.read(importing.MAX_FILE_BYTES + 1)
        except ValueError as error:
            raise Refused(f"--language: {error}") from None
        except OSError as error:
            raise Refused(f"{path}: {error.strerror}.") from None
        given = {name: options[name] for name in ("key", "name", "subject", "replace")}
        author = services.author_named(options["author"])
        try:
            done = importing.import_file(path.name, content, **given, locale=locale, pushed=True, by=author)
        except Refused as refusal:
            option = f" Use --{refusal.field}." if refusal.field in given else ""
            raise Refused(f"{path}: {refusal.message}{option}") from None
        url = printed_url(reverse("edit-section", args=[done.template.key, done.locale]))
        yield f"{path} is now in the draft of {done.template.key}, at {url}"
        yield f"New data fields: {', '.join(done.new_fields) or 'none'}"
        for kind, notes in (("Not converted", done.to_dos), ("To check", done.notes)):
            yield from (f"{kind}{each.place and ', '}{each.place}: {each.message}" for each in notes)
        for each in done.problems:
            yield f"To mend, {part_name(each.part)}{f', line {each.line}' if each.line else ''}: {each.message}"

    def _push(self, options: dict[str, Any]) -> list[str]:
        return services.push(
            services.read_for_push(options["paths"]),
            summary=options["message"],
            release=options["release"],
            override=options["override"],
            by=services.author_named(options["author"]),
        )
