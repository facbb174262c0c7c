import argparse
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from notifications.accounts.models import Instance
from notifications.content.languages import language_name, locale_named
from notifications.core import commands
from notifications.core.errors import Refused
from templates_admin.files.services import author_named
from templates_admin.shared.services import finish_push
from templates_admin.translations import exporting, importing, xliff
from templates_admin.translations.importing import Outcome


class Command(commands.Command):
    help = "Export wording as XLIFF for a translator, or import what comes back."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, parser_class=argparse.ArgumentParser)
        export = actions.add_parser("export", help="write the newest wording to an XLIFF 1.2 file")
        imports = actions.add_parser("import", help="put a translated file into the drafts")
        for action in (export, imports):
            action.add_argument("file", type=Path, metavar="FILE")
        export.add_argument(
            "keys", nargs="*", metavar="KEY", help="templates, clauses or layouts; all, if none is named"
        )
        export.add_argument("--to", required=True, metavar="LANGUAGE", help="such as de, es-MX or German")
        export.add_argument("--needed", action="store_true", help="only what is missing or out of date")
        imports.add_argument(
            "--as", dest="author", metavar="USERNAME", help="the author whose change this is"
        )
        imports.add_argument(
            "--overwrite",
            action="store_true",
            help="replace translations that were changed here since the export",
        )

    def handle(self, *args: Any, action: str, file: Path, **options: Any) -> None:
        # Refuses an instance that is not set up.
        Instance.current()
        try:
            getattr(self, f"_{action}")(file, options)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise Refused(f"{file}: {error.strerror}.") from None

    def _export(self, file: Path, options: dict[str, Any]) -> None:
        try:
            locale = locale_named(options["to"])
        except ValueError as error:
            raise Refused(f"--to: {error}") from None
        content, units = exporting.export(options["keys"], locale, only_needed=options["needed"])
        # It may be what a translator has sent back.
        if file.exists():
            raise Refused(f"{file} already exists. Remove it, or choose another name.")
        file.write_bytes(content)
        self.say(f"{file} has {units:,} unit{'s' * (units > 1)} to translate into {language_name(locale)}.")

    def _import(self, file: Path, options: dict[str, Any]) -> None:
        author = author_named(options["author"])
        with file.open("rb") as opened:
            content = opened.read(xliff.MAX_FILE_BYTES + 1)
        report = importing.import_file(content, overwrite=options["overwrite"], pushed=True, by=author)
        for each in report.results:
            line = " ".join(
                [f"{each.key} {each.unit.locale} {each.unit.part}: {each.outcome}.", *each.remarks]
            )
            if each.outcome == Outcome.REFUSED:
                self.stderr.write(line)
            elif each.outcome != Outcome.UNCHANGED or each.remarks:
                self.say(line)
        for line in (
            finish_push(report.change_set, release=False, override="", by=author) if report.change_set else ()
        ):
            self.say(line)
        self.say(report.summary)
        if report.has_refusals:
            raise SystemExit(1)
