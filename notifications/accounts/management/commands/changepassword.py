from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser


class Command(BaseCommand):
    help = (
        "Hides Django's own command, which would let one person know another's password and leave no record."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?", default="USERNAME")

    def handle(self, *, username: str, **_: Any) -> None:
        raise CommandError(f"People choose their own passwords. Run: recover {username} --lost password")
