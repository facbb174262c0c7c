from typing import Any

from django.core.management.base import CommandError

from notifications.core import commands
from notifications.providers.base import Level
from reconcile.provider_status import checkup


class Command(commands.Command):
    help = "Check the credentials and the set-up, sending nothing."

    def handle(self, **options: Any) -> None:
        faults = 0
        for heading, lines in checkup.examine().items():
            self.say(heading)
            for line in lines:
                self.say(f"  {line.level:<6}{line.message}")
                faults += line.level is Level.FAULT
        if faults:
            raise CommandError(f"{faults} fault{'' if faults == 1 else 's'} to mend.")
