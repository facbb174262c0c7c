from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson
from django.core.management.base import CommandError, CommandParser
from django.db import transaction
from django.urls import reverse
from tqdm import tqdm

from notifications.accounts.context import printed_url
from notifications.audit.services import COMMAND_LINE
from notifications.content.document import Document
from notifications.content.models import Template
from notifications.foundation import commands
from notifications.foundation.errors import Refused
from notifications.foundation.tables import column_key
from notifications.foundation.tables.cells import DATE_ORDERS, DECIMAL_MARKS
from notifications.mailings import steering
from notifications.mailings.finding import mailing_named
from notifications.mailings.models import USUAL_PACE, Mailing, Row, Upload
from notifications.mailings.running import progress
from notifications.mailings.uploads import matching, preparing
from notifications.mailings.uploads.checking import Checked
from notifications.mailings.uploads.matching import DATA, Matching

_STEERING = {"pause": steering.pause, "resume": steering.resume, "cancel": steering.cancel}
_MOST_SHOWN = 20


def _pace(text: str) -> int | None:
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
            action.add_argument("--json", action="store_true", help="a line for each row, with what was read")
        action.add_argument("--name", help="of a new mailing")
        action.add_argument(
            "--pace", type=_pace, default=USUAL_PACE, metavar="N", help="notices a minute, or full"
        )
        actions.add_parser("list", help="a JSON line for each mailing, newest first")
        actions.add_parser("status", help="its files and counts, as JSON").add_argument(
            "mailing", metavar="ID"
        )
        pace = actions.add_parser("pace", help="change how fast it is sent")
        pace.add_argument("mailing", metavar="ID")
        pace.add_argument("pace", type=_pace, metavar="N", help="notices a minute, or full")
        for verb in _STEERING:
            action = actions.add_parser(verb, help=f"{verb} it")
            action.add_argument("mailing", metavar="ID")
            action.add_argument("--reason", required=True)

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "list":
            for each in Mailing.objects.order_by("-id"):
                self._say_json(progress.summary(each))
        elif verb in ("check", "prepare"):
            try:
                file = options["file"].open("rb")
            except OSError as error:
                raise Refused(f"{options['file']} cannot be read ({error.strerror}).") from None
            with file:
                (self._check if verb == "check" else self._prepare)(file, options)
        else:
            mailing = mailing_named(options["mailing"])
            if verb == "pace":
                steering.set_pace(mailing.id, options["pace"], by=COMMAND_LINE)
            elif verb in _STEERING:
                _STEERING[verb](mailing.id, reason=options["reason"], by=COMMAND_LINE)
            mailing.refresh_from_db()
            self._say_json(progress.described(mailing))

    def _say_json(self, value: object) -> None:
        self.stdout.write(orjson.dumps(value, option=orjson.OPT_UTC_Z).decode())

    def _check(self, file: IO[bytes], options: dict[str, Any]) -> None:
        with transaction.atomic():
            upload, steps = preparing.rehearse(*self._read_options(file, {**options, "name": "Check"}))
            self._show(upload, steps, options["json"])
            transaction.set_rollback(True)
        if rejected := upload.counts["rows"].get(Row.Standing.REJECTED):
            raise CommandError(f"Rows rejected: {rejected:,}.")

    def _prepare(self, file: IO[bytes], options: dict[str, Any]) -> None:
        with transaction.atomic():
            mailing, _, chosen = self._read_options(file, options)
            upload, steps = preparing.add_and_check(
                mailing, file, options["file"].name, chosen, by=COMMAND_LINE
            )
        try:
            self._show(upload, steps, options["json"])
        except Refused:
            preparing.abandon(upload)
            raise
        (self.stderr if options["json"] else self.stdout).write(
            f"Mailing {mailing.id}. Nothing has been sent. One person puts their name to the file, and another"
            f" confirms it, at\n{printed_url(reverse('mailing-file', args=[upload.id]))}",
            str,
        )

    def _read_options(self, file: IO[bytes], options: dict[str, Any]) -> tuple[Mailing, IO[bytes], Matching]:
        if options["mailing"]:
            mailing = mailing_named(options["mailing"])
        elif template := Template.objects.filter(key=options["template"], built_in=False).first():
            pace = options.get("pace", USUAL_PACE)
            mailing = preparing.create(options["name"] or "", template, pace=pace, by=COMMAND_LINE)
        else:
            raise Refused("There is no template with this key.")
        document = preparing.released(mailing.template).renderer.document
        names = dict(matching.named_columns(matching.open_table(file)))
        fixed = _pairs(options["value"], document, only_data=True)
        columns = {t: key for t, key in matching.suggest(document, names).items() if t not in fixed}
        for target, name in _pairs(options["column"], document).items():
            key = next((key for key in names if names[key] == name), column_key(name))
            if name and key not in names:
                raise Refused(f"The file has no column {name}. It has {', '.join(names.values())}.")
            columns[target] = key
        chosen = Matching(
            {target: key for target, key in columns.items() if key},
            fixed,
            options["decimal_mark"],
            options["date_order"],
        )
        try:
            matching.check_complete(chosen, document)
        except Refused as refusal:
            field = refusal.field.removeprefix(DATA)
            raise Refused(
                f"{refusal} Use --column {field}=COLUMN. The file has {', '.join(names.values())}."
            ) from None
        return mailing, file, chosen

    def _show(self, upload: Upload, steps: Iterator[list[Checked]], as_json: bool) -> None:
        shown = 0
        with tqdm(unit=" rows", disable=None, leave=False) as bar:
            for rows in steps:
                bar.update(len(rows))
                for row in rows:
                    if as_json:
                        why = {"column": row.column, "problem": row.problem} if row.problem else {}
                        self._say_json(
                            {
                                "row": row.number,
                                "result": row.standing,
                                **why,
                                **row.recipient,
                                "data": row.data,
                            }
                        )
                    elif row.standing == Row.Standing.REJECTED and (shown := shown + 1) <= _MOST_SHOWN:
                        self.say(f"Row {row.number}{row.column and ', '}{row.column}: {row.problem}")
        if as_json:
            return
        if shown > _MOST_SHOWN:
            self.say(f"And {shown - _MOST_SHOWN:,} more, which --json lists.")
        names = dict(upload.columns)
        matched = Matching(**upload.matching or {}).columns.items()
        self.say(
            f"Columns: {', '.join(f'{target.removeprefix(DATA)}={names[key]}' for target, key in matched)}"
        )
        for standing in Row.Standing:
            self.say(f"{standing.label}: {upload.counts['rows'].get(standing, 0):,}")
        for locale, language in sorted(upload.counts.get("languages", {}).items()):
            lacking = f" ({language['lacking']:,} asked for a language that the template lacks)"
            self.say(f"In {locale}: {language['rows']:,}{lacking if language['lacking'] else ''}")


def _pairs(typed: list[str], document: Document, *, only_data: bool = False) -> dict[str, str]:
    known = [t.name for t in matching.targets(document) if t.name.startswith(DATA) or not only_data]
    pairs = {}
    for field, equals, text in (each.partition("=") for each in typed):
        if not equals or not (target := next((t for t in (field, DATA + field) if t in known), None)):
            raise Refused(
                f"Write FIELD=..., where FIELD is one of {', '.join(t.removeprefix(DATA) for t in known)}."
            )
        pairs[target] = text.strip()
    return pairs
