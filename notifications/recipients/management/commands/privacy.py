from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from notifications.core import commands
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.files import save
from notifications.evidence import retention
from notifications.recipients import erasure
from notifications.recipients.data_subjects import DataSubject


class Command(commands.Command):
    help = "Export what is held on a person, erase them, or purge what is past its retention period."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        export = actions.add_parser("export", help="write a zip of their notices and suppressions")
        export.add_argument("--output", type=Path, required=True, metavar="FILE")
        erase = actions.add_parser("erase", help="destroy their personal data; this cannot be undone")
        erase.add_argument("--reason", required=True, help="for the audit trail")
        for action in (export, erase):
            action.add_argument(
                "addresses", nargs="+", metavar="ADDRESS", help="each address and number of theirs"
            )
        actions.add_parser("purge", help="purge now, without waiting for the schedule")

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "purge":
            retention.purge_now()
            self.say("Done. The audit trail says what was purged.")
            return
        subject = DataSubject.at(options["addresses"])
        if verb == "export":
            save(options["output"], lambda: subject.export(by=COMMAND_LINE))
            self.say(f"Wrote {options['output']}.")
            return
        tally = erasure.erase_now(subject, reason=options["reason"], by=COMMAND_LINE)
        self.say(
            "\n".join(f"{label}: {number:,}" for label, number in tally.items())
            or "Nothing was held on them."
        )
