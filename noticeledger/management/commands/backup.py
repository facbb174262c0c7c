from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.template.defaultfilters import pluralize

from noticeledger.backup import create
from notifications.core import commands
from notifications.core.times import in_utc


class Command(commands.Command):
    help = "Write the database to one file, while the instance runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "place",
            metavar="file",
            nargs="?",
            default=".",
            help="a new file, or a folder to put a dated one in",
        )
        parser.add_argument(
            "--with-keys",
            action="store_true",
            help="add the keys and providers.toml, so that the file alone opens everything",
        )

    def handle(self, *, place: str, with_keys: bool, **options: Any) -> None:
        file = Path(place)
        if place.endswith("/") and not file.is_dir():
            raise CommandError(f"There is no folder {place}. Make it first.")
        if file.is_dir():
            file /= f"noticeledger-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup"
        manifest = create.make(file, with_keys=with_keys)
        self.say(
            f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {manifest.notices:,}"
            f" notice{pluralize(manifest.notices)}, as of {in_utc(manifest.made_at)}."
        )
        if with_keys:
            self.say(
                "It holds the keys and providers.toml. Whoever has it can read every notice and send as you."
            )
        else:
            self.say(
                "It does not hold the keys, and cannot be restored without them. Keep a copy of keys.json (in"
                f" {settings.DATA_FOLDER}) or of the keys in the environment, and of providers.toml, somewhere else."
            )
