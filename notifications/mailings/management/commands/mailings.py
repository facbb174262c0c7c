from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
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
from notifications.mailings.uploads.choices import Choices, EarlierFiles, LookAlikes, SendAgain, SeveralRows
from notifications.mailings.uploads.column_map import DATA, Matching
from notifications.mailings.uploads.command_line import ColumnOptions
from notifications.mailings.uploads.forecast import Forecast

_CONTROLS = {"pause": services.pause, "resume": services.resume, "cancel": services.cancel}
_MOST_SHOWN = 20


def _pace(text: str) -> int | None:
    if text != "full" and not text.isdecimal():
        raise ArgumentTypeError("write a whole number of notices a minute, or full")
    return None if text == "full" else int(text)


def _add_choices(action: CommandParser) -> None:
    which = action.add_mutually_exclusive_group()
    for value, about in (
        (
            EarlierFiles.REPLACE,
            "drop those who are not in this file; the default if it has most of the people",
        ),
        (EarlierFiles.ADD, "keep those who are not in this file; the default otherwise"),
    ):
        which.add_argument(
            f"--{value}",
            dest="earlier_files",
            action="store_const",
            const=value.value,
            default="",
            help=about,
        )
    action.add_argument(
        "--look-alikes",
        choices=LookAlikes.values,
        default="",
        help="whether rows that look like someone in an earlier file are the same people",
    )
    action.add_argument(
        "--except-row",
        dest="except_rows",
        type=int,
        action="append",
        default=[],
        metavar="N",
        help="a look-alike for which the opposite holds",
    )
    action.add_argument(
        "--send-again",
        choices=SendAgain.values,
        default=SendAgain.NOBODY.value,
        help="who gets a second notice, of those already told whose rows have changed",
    )
    action.add_argument(
        "--several-rows",
        choices=SeveralRows.values,
        default="",
        help="which to send of one recipient's rows that differ",
    )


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
            _add_choices(action)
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
        with (
            _file_request(**options) as request,
            _progress_bar() as bar,
            command_line.dry_run(request, by=COMMAND_LINE, on_progress=bar.update) as upload,
        ):
            bar.close()
            self._summarise(upload, as_json=json)
        if rejected := upload.counts["rows"].get(MailingRow.Standing.REJECTED):
            raise CommandError(f"Rows rejected: {rejected:,}.")

    def _prepare(self, *, json: bool, name: str, pace: int | None, **options: Any) -> None:
        with _file_request(**options) as request, _progress_bar() as bar:
            upload = command_line.prepare(
                request, name=name, pace=pace, by=COMMAND_LINE, on_progress=bar.update
            )
        self._summarise(upload, as_json=json)
        (self.stderr if json else self.stdout).write(
            f"Mailing {upload.mailing_id}. Nothing has been sent. One person puts their name to the file, and"
            f" another confirms it, at\n{printed_url(reverse('mailing-file', args=[upload.id]))}",
            str,
        )

    def _summarise(self, upload: Upload, *, as_json: bool) -> None:
        if as_json:
            for result in command_line.results(upload):
                self.say_json(result)
        else:
            self._say_totals(upload)
        for line in _advice(upload):
            (self.stderr if as_json else self.stdout).write(line, str)

    def _say_totals(self, upload: Upload) -> None:
        for row in upload.rows.filter(standing=MailingRow.Standing.REJECTED).order_by("id")[:_MOST_SHOWN]:
            self.say(f"Row {row.number}{row.column and ', '}{row.column}: {row.problem}")
        if (unshown := upload.counts["rows"].get(MailingRow.Standing.REJECTED, 0) - _MOST_SHOWN) > 0:
            self.say(f"And {unshown:,} more, which --json lists.")
        names = dict(upload.columns)
        matched = Matching(**upload.matching or {}).columns.items()
        self.say(
            f"Columns: {', '.join(f'{target.removeprefix(DATA)}={names[key]}' for target, key in matched)}"
        )
        for standing in MailingRow.CHECK_RESULTS:
            self.say(f"{standing.label}: {upload.counts['rows'].get(standing, 0):,}")
        for locale, language in sorted(upload.counts.get("languages", {}).items()):
            lacking = f" ({language['lacking']:,} asked for a language that the template lacks)"
            self.say(f"In {locale}: {language['rows']:,}{lacking if language['lacking'] else ''}")
        if upload.is_compared:
            self.say("Compared with the earlier files:")
            for group, number, consequence in Forecast.of(upload).lines:
                self.say(f"  {group.label}: {number:,}. {consequence}")


def _advice(upload: Upload) -> Iterator[str]:
    """What was decided without being asked for, or is still to be decided, each with its option."""
    chosen, changes = upload.chosen, upload.counts.get("changes", {})
    if hidden := upload.hidden_rows_left_out:
        yield f"Hidden rows left out: {hidden:,}. --include-hidden-rows takes them too."
    if upload.counts.get("several") and chosen.several_rows == SeveralRows.FIRST:
        yield "Some recipients have several rows that differ. --several-rows each sends them all."
    if upload.counts.get("suggested"):
        yield (
            "It has most of the people, so it replaces the earlier files. --add keeps those who are not in it."
            if upload.replaces
            else "It adds to the earlier files. --replace drops those who are not in it."
        )
    if MailingRow.Change.UNDECIDED in changes:
        yield "It cannot be confirmed until it is prepared with --look-alikes same or --look-alikes different."
    elif MailingRow.Change.SAME_PERSON in changes and not chosen.look_alikes:
        yield "Look-alikes are taken for the same people. --look-alikes different sends to them."


def _progress_bar() -> "tqdm[Any]":
    return tqdm(unit=" rows", disable=None, leave=False)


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
    choices = Choices(**{each.name: options[each.name] for each in fields(Choices)})
    with files.open_input(file) as opened:
        yield command_line.FileRequest(
            opened, file.name, columns, options["mailing"], options["template"], choices
        )
