import textwrap
from datetime import datetime
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.urls import reverse

from notifications.accounts.context import printed_url
from notifications.core import commands
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.times import in_utc
from reconcile.recovery import detection, selectors, services
from reconcile.recovery.models import Recovery


class Command(commands.Command):
    help = "Show what a restore lost, or declare one that the instance cannot notice."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        actions.add_parser("status", help="name the gap, and say how far the recovery has come")
        declare = actions.add_parser("declare", help="pause sending, since the database has gone back")
        declare.add_argument(
            "since", metavar="TIME", help="the time it went back to, as in 2027-03-01T02:00Z"
        )

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "declare":
            services.declare(_read_time(options["since"]), by=COMMAND_LINE)
        if recovery := detection.latest():
            self._describe(recovery)
        else:
            self.say("This database is not known to have gone back.")

    def _describe(self, recovery: Recovery) -> None:
        progress = selectors.progress(recovery)
        self.say(
            f"{recovery.get_sign_display()}. What happened {selectors.gap_in_words(recovery)} is lost:\n"
        )
        for what, advice in selectors.LOST.items():
            self.say(textwrap.fill(f"{what}. {advice}", 100, initial_indent="- ", subsequent_indent="  "))
        self.say(
            f"\nNotices that may have gone out in the gap: {progress.searching:,} to search for,"
            f" {progress.found:,} found, {progress.undecided:,} waiting for a decision."
        )
        if recovery.resumed_at is None:
            page = printed_url(reverse("recovery"))
            self.say(
                f"Sending is paused. With the instance running, follow the steps under Recovery ({page})."
            )
        else:
            self.say(f"{recovery.resumed_by} resumed sending at {in_utc(recovery.resumed_at)}.")


def _read_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if not (moment and moment.tzinfo):
        raise CommandError("Give the time with its zone, as in 2027-03-01T02:00Z or 2027-03-01T03:00+01:00.")
    return moment
