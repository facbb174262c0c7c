from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from notifications.accounts.models import Instance
from notifications.core import commands, times
from notifications.core.addresses import MeantAs
from notifications.core.audit import services as audit
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from notifications.core.files import save
from notifications.core.ids import parse_id
from notifications.evidence import retention
from notifications.evidence.models import Hold
from notifications.ledger import recipients
from notifications.ledger.models import Notice
from notifications.recipients import erasure, exports, holds, remains
from notifications.recipients.coverage import Coverage
from notifications.recipients.previews import Preview


class Command(commands.Command):
    help = "Export, erase or hold what is kept on a person, or purge what is past its retention period."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        export = actions.add_parser("export", help="write a zip of their notices and suppressions")
        export.add_argument("--output", type=Path, metavar="FILE", help="required, except in a dry run")
        erase = actions.add_parser("erase", help="destroy their personal data; this cannot be undone")
        hold = actions.add_parser("hold", help="stop their data from being purged or erased")
        for action in (erase, hold):
            action.add_argument("--reason", help="for the audit trail; required, except in a dry run")
        for action in (export, erase, hold):
            action.add_argument(
                "who",
                nargs="+",
                metavar="WHO",
                help="a recipient id, which covers its addresses, or an address or number, which covers itself",
            )
            commands.add_as_option(action)
            action.add_argument(
                "--leave-out",
                action="append",
                default=[],
                metavar="WHAT",
                help="an address, or a notice's id, that is someone else's; may be repeated",
            )
            action.add_argument("--dry-run", action="store_true", help="only say what it would cover")
        actions.add_parser("holds", help="list the legal holds in force")
        release = actions.add_parser("release", help="release a legal hold")
        release.add_argument("hold", type=UUID, metavar="HOLD", help="its id, as `privacy holds` lists it")
        release.add_argument("--reason", required=True, help="for the audit trail")
        actions.add_parser("purge", help="purge now, without waiting for the schedule")

    def handle(self, *, verb: str, **options: Any) -> None:
        # A wrong data folder must not pass for one that holds nothing on them.
        Instance.current()
        if "who" in options:
            needed = "output" if verb == "export" else "reason"
            if options[needed] is None and not options["dry_run"]:
                raise Refused(f"Give --{needed}, or --dry-run.")
            options["preview"] = Preview(_coverage(options["who"], options["meant_as"], options["leave_out"]))
        if options.get("dry_run"):
            self._dry_run(verb, options["preview"])
        else:
            getattr(self, f"_{verb}")(**options)

    def _purge(self, **_: Any) -> None:
        retention.purge_now()
        self.say("Done. The audit trail says what was purged.")

    def _dry_run(self, verb: str, preview: Preview) -> None:
        audit.record_lookup(COMMAND_LINE, [each.key for each in preview.coverage.chosen], audit.Via.COMMAND)
        self.say("\n".join(["A dry run: nothing is changed.", *preview.lines()]))
        if verb != "erase":
            self._say_linked(preview)
            return
        if preview.unsettled:
            self.say(f"Unsettled notices that would be closed: {preview.unsettled:,}")
        self.say("Notes, stray mail and jobs' files would be searched for mentions of them.")
        self._say_list("It would be refused, because of the legal hold on:", preview.holds.values())
        self._say_remains("What would remain", remains.find(preview.coverage, is_done=False))

    def _export(self, *, preview: Preview, output: Path, **_: Any) -> None:
        save(output, lambda: exports.export(preview.coverage, by=COMMAND_LINE))
        self.say("\n".join([f"Wrote {output}.", *preview.lines()]))
        self._say_linked(preview)

    def _erase(self, *, preview: Preview, reason: str, **_: Any) -> None:
        covered = list(preview.lines())
        tally = erasure.erase_now(preview.coverage, reason=reason, by=COMMAND_LINE)
        done = [f"{label}: {number:,}" for label, number in tally.items()] or [erasure.NOTHING_FOUND]
        self.say("\n".join([*covered, *done]))
        self._say_remains("What remains", remains.find(preview.coverage.fresh(), is_done=True))

    def _hold(self, *, preview: Preview, reason: str, **_: Any) -> None:
        for each in holds.describe(holds.place_on(preview.coverage, reason=reason, by=COMMAND_LINE)):
            self.say(f"{each} Its id is {each.hold.id}.")
        self._say_linked(preview)

    def _holds(self, **_: Any) -> None:
        lines = (
            f"{each.hold.id}  {times.format_time(each.hold.placed_at)}  {each}"
            for each in holds.describe(list(Hold.objects.active().order_by("id")))
        )
        self.say("\n".join(lines) or "No hold is in force.")

    def _release(self, *, hold: UUID, reason: str, **_: Any) -> None:
        holds.release(hold, reason=reason, by=COMMAND_LINE)
        self.say("The hold was released.")

    def _say_linked(self, preview: Preview) -> None:
        self._say_list("Linked, and not covered:", preview.links.lines())

    def _say_remains(self, heading: str, found: list[remains.Remainder]) -> None:
        self.say(f"\n{heading}")
        for each in found:
            self._say_list(f"{each.title}:", each.lines)

    def _say_list(self, heading: str, lines: Iterable[str]) -> None:
        if indented := [f"  {line}" for line in lines]:
            self.say("\n".join([heading, *indented]))


def _coverage(who: list[str], meant_as: MeantAs | None, leave_out: list[str]) -> Coverage:
    whole = Coverage.found({text: recipients.find(text, meant_as) for text in who})
    left_out = set()
    for number, text in enumerate(leave_out, 1):
        is_notice = (key := parse_id(text)) and Notice.objects.filter(id=key).exists()
        keys = {key} if key and is_notice else recipients.find(text, "address").address_keys
        # A slip here would erase what was meant to stay.
        if keys.isdisjoint(
            [*whole.notice_ids, *whole.keys, *(k for r in whole.chosen for k in r.address_keys)]
        ):
            raise Refused(f"--leave-out number {number} is no address or notice of theirs. Nothing was done.")
        left_out |= keys
    return replace(whole, left_out=frozenset(left_out))
