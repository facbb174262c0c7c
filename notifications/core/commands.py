"""The base of the project's commands."""

import io
import sys
from argparse import ArgumentParser
from typing import Any, get_args

import orjson
from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifications.core.addresses import MeantAs
from notifications.core.errors import IdOrNumber, Refused, SetupError


def add_as_option(parser: ArgumentParser) -> None:
    """Adds `--as`, whose value is the option `meant_as`."""
    parser.add_argument(
        "--as",
        dest="meant_as",
        choices=get_args(MeantAs),
        help="how to read WHO, when a recipient id could also be a phone number",
    )


class Command(BaseCommand):
    # Django's checks import every page, and judge only the code, which the tests have done.
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color", "--skip-checks"),
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Read before Django starts; it is here for the help text.
        parser.add_argument("--data", metavar="DIR", help="the data folder (or NOTICELEDGER_DATA)")
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        # CSV and JSON are UTF-8 whatever the terminal's locale.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
        try:
            return super().execute(*args, **options)
        except IdOrNumber as question:
            raise CommandError(f"{question} Add --as id or --as address.") from None
        except (Refused, SetupError) as error:
            raise CommandError(str(error)) from None
        except BrokenPipeError:
            raise CommandError("Its output was closed, so it stopped early.") from None

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def say_json(self, value: object) -> None:
        self.stdout.write(orjson.dumps(value, option=orjson.OPT_UTC_Z).decode())
