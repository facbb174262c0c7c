import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.template.defaultfilters import pluralize

from noticeledger.backup import restore
from noticeledger.processes.serve import PYTHON
from notifications.core import commands
from notifications.core.times import in_utc
from reconcile.recovery.detection import RESTORING


class Command(commands.Command):
    help = "Load a backup, with sending paused, and name what has been lost since it was made."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--keys", type=Path, metavar="FILE", help="the keys.json of the backup's time")
        parser.add_argument("--replace", action="store_true", help="set the private database aside first")
        parser.add_argument(
            "--check", action="store_true", help="check the file and the keys, and load nothing"
        )

    def handle(self, *, file: Path, keys: Path | None, replace: bool, check: bool, **options: Any) -> None:
        with restore.open_backup(file, keys) as backup:
            notices = backup.manifest.notices
            what = f"{notices:,} notice{pluralize(notices)}, as of {in_utc(backup.manifest.made_at)}"
            if check:
                self.say(f"The backup is whole and its keys are at hand: {what}.")
                return
            aside = restore.restore(backup, replace=replace)
        self.say(f"Restored {what}.")
        if aside:
            self.say(f"What it replaced is kept in {aside}. Delete that when you no longer need it.")
        # A process of its own starts with the restored keys, and upgrades the database as any command does.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), RESTORING: "1"}
        status = [*PYTHON, "noticeledger", "recovery", "status"]
        if subprocess.run(status, env=environment, check=False).returncode:
            raise CommandError(
                "The data is restored, and the instance did not start. When it does, it is paused."
            )
