from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from noticeledger.database.upgrade import upgrade
from notifications.core import commands


class Command(commands.Command):
    help = "Move the private database to the newest PostgreSQL that is installed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["upgrade"])

    def handle(self, **_: Any) -> None:
        self.say(upgrade(settings.DATA_FOLDER))
