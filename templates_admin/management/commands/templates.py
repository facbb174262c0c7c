import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from notifications.accounts.models import Instance
from notifications.core import commands
from templates_admin.files import checking, services
from templates_admin.files.format import BadFile


class Command(commands.Command):
    help = "Pull templates into files, check such files, or push them for approval."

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
        push.add_argument("--as", dest="author", metavar="USERNAME", help="the author whose change this is")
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

    def _push(self, options: dict[str, Any]) -> list[str]:
        return services.push(
            services.read_for_push(options["paths"]),
            summary=options["message"],
            release=options["release"],
            override=options["override"],
            by=services.author_named(options["author"]),
        )
