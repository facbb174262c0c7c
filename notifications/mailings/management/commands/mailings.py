from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.urls import reverse
from tqdm import tqdm

from notifications.accounts.context import printed_url
from notifications.core import commands, files
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.spreadsheets.cells import DATE_ORDERS, DECIMAL_MARKS
from notifications.mailings import selectors, services
from notifications.mailings.models import USUAL_PACE, Mailing, MailingRow, Upload
from notifications.mailings.selectors import get_mailing
from notifications.mailings.uploads import command_line
from notifications.mailings.uploads.column_map import DATA, Matching
from notifications.mailings.uploads.command_line import ColumnOptions
from notifications.mailings.uploads.validation import CheckedRow

_CONTROLS = {"pause": services.pause, "resume": services.resume, "cancel": services.cancel}
_MOST_SHOWN = 20


def _pace(text: str) -> int | None:
    if text != "full" and not text.isdecimal():
        raise ArgumentTypeError("write a whole number of notices a minute, or full")
    return None if text == "full" else int(text)


class Command(commands.Command):
    help = "Check a file for a mailing, prepare it for two people to confirm, and follow or steer it."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        for verb, about in (
            ("check", "say what each row would do, and keep nothing; exit 1 if a row is rejected"),
            (
                "prepare",
                "check a file, and keep it for one person to put their name to and another to confirm",
            ),
        ):
            action = actions.add_parser(verb, help=about)
            action.add_argument("file", type=Path, metavar="FILE", help="CSV or xlsx")
            which = action.add_mutually_exclusive_group(required=True)
            which.add_argument("--template", metavar="KEY", help="for a new mailing")
            which.add_argument("--mailing", metavar="ID", help="for a corrected or further file")
            action.add_argument(
                "--column",
                action="append",
                default=[],
                metavar="FIELD=COLUMN",
                help="FIELD is email, phone, recipient_id, locale, time_zone or one of the template's",
            )
            action.add_argument(
                "--value", action="append", default=[], metavar="FIELD=TEXT", help="the same for every row"
            )
            action.add_argument("--decimal-mark", choices=DECIMAL_MARKS, default="")
            action.add_argument("--date-order", choices=DATE_ORDERS, default="")
            action.add_argument(
                "--header-row",
                type=int,
                metavar="N",
                help="the row of column names, if the wrong one is found",
            )
            action.add_argument(
                "--include-hidden-rows",
                action="store_true",
                help="also the rows that the sheet hides or filters out",
            )
            action.add_argument("--json", action="store_true", help="a line for each row, with what was read")
        action.add_argument("--name", default="", help="of a new mailing")
        action.add_argument(
            "--pace",
            type=_pace,
            default=USUAL_PACE,
            metavar="N",
            help="of a new mailing: notices a minute, or full",
        )
        actions.add_parser("list", help="a JSON line for each mailing, newest first")
        actions.add_parser("status", help="its files and counts, as JSON").add_argument(
            "mailing", metavar="ID"
        )
        pace = actions.add_parser("pace", help="change how fast it is sent")
        pace.add_argument("mailing", metavar="ID")
        pace.add_argument("pace", type=_pace, metavar="N", help="notices a minute, or full")
        for verb in _CONTROLS:
            action = actions.add_parser(verb, help=f"{verb} it")
            action.add_argument("mailing", metavar="ID")
            action.add_argument("--reason", required=True)

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "list":
            for each in Mailing.objects.order_by("-id"):
                self.say_json(selectors.summarise(each))
        elif verb == "check":
            self._check(**options)
        elif verb == "prepare":
            self._prepare(**options)
        else:
            mailing = get_mailing(options["mailing"])
            if verb == "pace":
                services.set_pace(mailing.id, options["pace"], by=COMMAND_LINE)
            elif verb in _CONTROLS:
                if not options["reason"].strip():
                    raise CommandError("Give a reason. It goes on the record.")
                _CONTROLS[verb](mailing.id, reason=options["reason"], by=COMMAND_LINE)
            mailing.refresh_from_db()
            self.say_json(selectors.describe(mailing))

    def _check(self, *, json: bool, **options: Any) -> None:
        with _file_request(**options) as request, self._showing_rows(json) as show:
            upload = command_line.dry_run(request, by=COMMAND_LINE, on_rows=show)
        self._summarise(upload, as_json=json)
        if rejected := upload.counts["rows"].get(MailingRow.Standing.REJECTED):
            raise CommandError(f"Rows rejected: {rejected:,}.")

    def _prepare(self, *, json: bool, name: str, pace: int | None, **options: Any) -> None:
        with _file_request(**options) as request, self._showing_rows(json) as show:
            upload = command_line.prepare(request, name=name, pace=pace, by=COMMAND_LINE, on_rows=show)
        self._summarise(upload, as_json=json)
        (self.stderr if json else self.stdout).write(
            f"Mailing {upload.mailing_id}. Nothing has been sent. One person puts their name to the file, and"
            f" another confirms it, at\n{printed_url(reverse('mailing-file', args=[upload.id]))}",
            str,
        )

    @contextmanager
    def _showing_rows(self, as_json: bool) -> Iterator[command_line.OnRows]:
        rejected = count(1)

        def show(rows: list[CheckedRow]) -> None:
            bar.update(len(rows))
            for row in rows:
                if as_json:
                    why = {"column": row.column, "problem": row.problem} if row.problem else {}
                    self.say_json(
                        {"row": row.number, "result": row.standing, **why, **row.recipient, "data": row.data}
                    )
                elif row.standing == MailingRow.Standing.REJECTED and next(rejected) <= _MOST_SHOWN:
                    self.say(f"Row {row.number}{row.column and ', '}{row.column}: {row.problem}")

        with tqdm(unit=" rows", disable=None, leave=False) as bar:
            yield show

    def _summarise(self, upload: Upload, *, as_json: bool) -> None:
        if hidden := upload.hidden_rows_left_out:
            (self.stderr if as_json else self.stdout).write(
                f"Hidden rows left out: {hidden:,}. --include-hidden-rows takes them too.", str
            )
        if as_json:
            return
        if (unshown := upload.counts["rows"].get(MailingRow.Standing.REJECTED, 0) - _MOST_SHOWN) > 0:
            self.say(f"And {unshown:,} more, which --json lists.")
        names = dict(upload.columns)
        matched = Matching(**upload.matching or {}).columns.items()
        self.say(
            f"Columns: {', '.join(f'{target.removeprefix(DATA)}={names[key]}' for target, key in matched)}"
        )
        for standing in list(MailingRow.Standing)[:4]:
            self.say(f"{standing.label}: {upload.counts['rows'].get(standing, 0):,}")
        for locale, language in sorted(upload.counts.get("languages", {}).items()):
            lacking = f" ({language['lacking']:,} asked for a language that the template lacks)"
            self.say(f"In {locale}: {language['rows']:,}{lacking if language['lacking'] else ''}")


@contextmanager
def _file_request(*, file: Path, **options: Any) -> Iterator[command_line.FileRequest]:
    columns = ColumnOptions(
        options["column"],
        options["value"],
        options["decimal_mark"],
        options["date_order"],
        options["include_hidden_rows"],
        options["header_row"],
    )
    with files.open_input(file) as opened:
        yield command_line.FileRequest(opened, file.name, columns, options["mailing"], options["template"])
