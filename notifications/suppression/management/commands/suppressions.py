import os
from collections import Counter
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from notifications.core import commands, files
from notifications.core.addresses import MeantAs
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.enums import Channel, Reason
from notifications.core.errors import Refused
from notifications.suppression import manual, recipient_ids, selectors, services
from notifications.suppression.imports import services as imports_services
from notifications.suppression.imports.reader import ExportFile, ImportRow, Result
from notifications.suppression.imports.services import summarise_by_address
from notifications.suppression.models import POSSIBLE_REASONS, Scope

_REASONS = [reason.value for reason in POSSIBLE_REASONS]
_WAS_IMPORTED = (
    "This file was imported, so lifting it undoes that import and leaves every other ground."
    " To lift those too, give the addresses as arguments."
)


def _typed(argument: str) -> str:
    return os.fsencode(argument).decode(errors="replace")


class Command(commands.Command):
    help = "Import, export, look up, add and lift suppressions, and undo an import."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        importing = actions.add_parser("import", help="take over a provider's list: CSV, xlsx or JSON")
        importing.add_argument("file", type=Path, metavar="FILE")
        importing.add_argument("--dry-run", action="store_true", help="explain each row and change nothing")
        importing.add_argument("--json", action="store_true", help="print a JSON line for each address")
        importing.add_argument("--reason", choices=_REASONS, default="", help="for rows that give none")
        export = actions.add_parser("export", help="write CSV to standard output")
        export.add_argument("--state", choices=["active", "lifted", "all"], default="active")
        export.add_argument("--channel", choices=[channel.value for channel in Channel])
        export.add_argument("--reason", choices=_REASONS)
        show = actions.add_parser("show", help="print a JSON line for each suppression, lifted ones too")
        add = actions.add_parser("add", help="suppress addresses")
        add.add_argument("--reason", choices=_REASONS, required=True)
        add.add_argument(
            "--scope", choices=Scope.values, help="default: optional for an email opt-out, else all"
        )
        lift = actions.add_parser(
            "lift", help="lift the suppressions of addresses, or undo the import of --file"
        )
        lift.add_argument("--reason", choices=_REASONS, help="lift only those with this reason")
        undo = actions.add_parser("undo", help="lift what one import added, and leave other grounds")
        undo.add_argument("import_id", type=UUID, metavar="IMPORT_ID")
        for each in (add, lift, undo):
            each.add_argument("--note", type=_typed, required=True, help="why; it goes on the record")
        for each in (show, add, lift):
            each.add_argument(
                "addresses",
                type=_typed,
                nargs="*",
                metavar="WHO",
                help="an address, or a recipient id for each of its addresses",
            )
            commands.add_as_option(each)
            each.add_argument("--file", type=Path, help="read the addresses from a list or a table")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(**options)

    def _import(self, *, file: Path, dry_run: bool, json: bool, reason: str, **_: Any) -> None:
        counts: Counter[Result] = Counter()

        def explained(batch: list[ImportRow]) -> list[ImportRow]:
            counts.update(finding.result for finding in batch if finding.result)
            for finding in batch:
                if finding.result in (Result.UNREADABLE, Result.UNCLEAR):
                    label = imports_services.label(finding.result, dry_run=dry_run).lower()
                    self.stderr.write(f"Row {finding.row}: {label}. {finding.explanation}", str)
                elif finding.result and dry_run and not json:
                    label = imports_services.label(finding.result, dry_run=True).lower()
                    self.stdout.write(f"Row {finding.row}: {finding.address}: {label}. {finding.explanation}")
            return batch

        with files.open_input(file) as opened:
            try:
                job = imports_services.FileImport(opened, _typed(file.name), reason)
            except Refused as refusal:
                raise Refused(
                    refusal.message + (" The option is --reason." if refusal.field else "")
                ) from None
            batches = map(explained, job.run(dry_run=dry_run, by=COMMAND_LINE))
            for item in summarise_by_address(batches) if json else batches:
                if json:
                    self.say_json(item)
        tally = "".join(
            f" {imports_services.label(r, dry_run=dry_run)}: {counts[r]:,}." for r in Result if counts[r]
        )
        summary = f"Read as {job.layout.name}. Rows: {job.rows:,}.{tally}{' Nothing was changed.' * dry_run}"
        (self.stderr if json else self.stdout).write(summary, str)
        if job.id and (counts[Result.ADDED] or counts[Result.ALREADY]):
            self.stderr.write(f"To undo it: noticeledger suppressions undo {job.id} --note WHY", str)
        for caution in job.cautions:
            self.stderr.write(caution, str)
        if job.rows and counts[Result.UNREADABLE] == job.rows:
            raise Refused("No row could be understood.")

    def _export(self, *, state: str, channel: str | None, reason: str | None, **_: Any) -> None:
        for piece in selectors.export(
            {"state": state, "channel": channel, "reason": reason}, by=COMMAND_LINE
        ):
            self.stdout.write(piece.decode(), ending="")

    def _show(self, **options: Any) -> None:
        for item in manual.disclose_all(self._addresses(to_change=False, **options), by=COMMAND_LINE):
            self.say_json(item)

    def _add(self, *, reason: str, scope: str | None, note: str, **options: Any) -> None:
        addresses = self._addresses(to_change=True, **options)
        new = manual.add_all(addresses, reason=reason, scope=scope, note=note, by=COMMAND_LINE)
        self.say(f"Suppressed: {new:,}. Already suppressed: {len(addresses) - new:,}.")

    def _lift(
        self,
        *,
        addresses: list[str],
        meant_as: MeantAs | None,
        file: Path | None,
        reason: str | None,
        note: str,
        **_: Any,
    ) -> None:
        addresses = recipient_ids.expand(addresses, meant_as, to_change=True)
        listed = self._listed(addresses, file)
        if imports := manual.imports_from(listed):
            self.stderr.write(_WAS_IMPORTED, str)
        else:
            addresses = [*addresses, *listed.values()]
        lifted = manual.lift(addresses=addresses, reason=reason, note=note, by=COMMAND_LINE)
        for import_id in imports:
            lifted += manual.undo_import(import_id, reason=reason, note=note, by=COMMAND_LINE)
        self._say_lifted(lifted)

    def _undo(self, *, import_id: UUID, note: str, **_: Any) -> None:
        self._say_lifted(manual.undo_import(import_id, note=note, by=COMMAND_LINE))

    def _say_lifted(self, lifted: list[UUID]) -> None:
        if not lifted:
            raise Refused("No active suppression matches, so nothing was lifted.")
        number = selectors.count_suppressions(selectors.with_ids(lifted))
        self.say(f"Lifted: {number:,}. {manual.still_suppressed(lifted)}{services.PROVIDER_MAY_STILL_BLOCK}")

    def _addresses(
        self, *, addresses: list[str], meant_as: MeantAs | None, file: Path | None, to_change: bool, **_: Any
    ) -> list[str]:
        given = recipient_ids.expand(addresses, meant_as, to_change=to_change)
        return [*given, *self._listed(addresses, file).values()]

    def _listed(self, addresses: list[str], file: Path | None) -> dict[int, str]:
        found: dict[int, str] = {}
        if file:
            with files.open_input(file) as opened:
                # With a reason for every row, the file need give none.
                source = ExportFile(opened, "", Reason.UNKNOWN)
                found = source.addresses()
            for caution in source.cautions():
                self.stderr.write(caution, str)
        if not (addresses or found):
            raise Refused("Give at least one address, or --file.")
        return found
