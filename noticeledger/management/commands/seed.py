from typing import Any

from django.core.management.base import CommandError, CommandParser

from noticeledger import seed
from notifications.core import commands
from notifications.evidence.seals.chain import seal_waiting
from notifications.ledger.demo import write_history


class Command(commands.Command):
    help = "Make an empty database a test instance, with accounts, example templates and a made-up history."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--notices", type=int, default=seed.DEFAULT_NOTICES, metavar="N")

    def handle(self, *, notices: int, **_: Any) -> None:
        if notices < 0:
            raise CommandError("--notices cannot be negative.")
        seed.seed()
        for done in write_history(notices):
            if self.stderr.isatty():
                self.stderr.write(f"{done:,} of {notices:,}", str, ending="\r")
        seal_waiting()
        self.say(
            f"Added {notices:,} made-up notices. The sign-ins and the API key are in {seed.credentials_file()}"
        )
