import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from notifications.core import commands
from notifications.core.audit import exports, history, selectors
from notifications.core.audit.filters import EventFilter
from notifications.core.audit.history import History
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from notifications.evidence.seals import chain
from notifications.evidence.verification.results import known_gaps, outcome
from notifications.evidence.verification.verifier import Progress, verify_now
from notifications.ledger import recipients


class Command(commands.Command):
    help = "Verify the record against its seals, seal it now, or export the audit trail."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        verify = actions.add_parser("verify", help="name every row that was changed, removed or inserted")
        verify.add_argument(
            "--seals",
            type=Path,
            action="append",
            default=[],
            metavar="FILE",
            help="a copy of the seals to compare with",
        )
        actions.add_parser("seal", help="seal what is waiting, without waiting for the schedule")
        export = actions.add_parser("export", help="write the audit trail to standard output, oldest first")
        export.add_argument("--format", choices=exports.FORMATS, default="csv")
        about = export.add_mutually_exclusive_group()
        about.add_argument("--recipient", metavar="WHO", help="everything about this address or recipient_id")
        about.add_argument("--notice", metavar="ID", help="everything about this notice and its copies")
        about.add_argument("--template", metavar="KEY", help="everything about this template")
        about.add_argument(
            "--colleague", metavar="USERNAME", help="what they did, and what was done to their account"
        )
        commands.add_as_option(export)
        export.add_argument("--person", metavar="USERNAME", help="only what they did")
        export.add_argument("--action", help="as in notice.revealed")
        export.add_argument("--object", dest="object_id", metavar="ID")
        export.add_argument("--since", metavar="DAY", help="as in 2027-03-01, in UTC")
        export.add_argument("--until", metavar="DAY", help="the last day")

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "verify":
            self._verify(options["seals"])
        elif verb == "seal":
            self.say(f"Sealed {chain.seal_now():,} rows.")
        else:
            self._export(options)

    def _export(self, options: dict[str, Any]) -> None:
        wanted = {name: options[name] for name in ("action", "object_id", "since", "until")}
        filters = EventFilter(
            {**wanted, "about": _history(options), "actor_id": selectors.actor_id_of(options["person"])}
        )
        sys.stdout.buffer.writelines(exports.export(filters, options["format"], by=COMMAND_LINE, reveal=True))

    def _verify(self, copied: list[Path]) -> None:
        with tqdm(desc="Verifying", unit=" checks", leave=False, disable=None) as bar:

            def show(progress: Progress) -> None:
                bar.total = progress.total
                bar.update(progress.done - bar.n)

            result = verify_now(
                copied,
                by=COMMAND_LINE,
                on_problem=lambda problem: bar.write(str(problem), sys.stdout),
                on_step=show,
            )
        for gap in known_gaps():
            self.say(gap)
        if result.problem_count:
            raise CommandError(outcome(result))
        self.say(outcome(result))


def _history(options: dict[str, Any]) -> History | None:
    if (who := options["recipient"]) is not None:
        recipient = recipients.find(who, options["meant_as"])
        if not recipient.is_known:
            sys.stderr.write("No notice, mailing or suppression names this recipient.\n")
        return History("recipient", str(recipient.key))
    if (text := options["notice"]) is not None:
        # Not only the ledger is searched, since a purged notice's events remain.
        if notices := [each for each in history.find(text) if each.kind == "notice"]:
            return notices[0]
        raise Refused("There is no such notice.")
    if (key := options["template"]) is not None:
        if found := History.parse(f"template.{key}"):
            return found
        raise Refused("No template has that key.")
    if options["colleague"] is not None:
        return History("person", selectors.actor_id_of(options["colleague"]))
    return None
