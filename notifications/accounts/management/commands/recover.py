from typing import Any

from django.core.management.base import CommandParser
from django.urls import reverse

from notifications.accounts import services
from notifications.accounts.context import printed_url
from notifications.core import commands


class Command(commands.Command):
    help = "Let someone back in who lost their password or their second factor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--lost",
            action="append",
            required=True,
            choices=["password", "second-factor"],
            help="give it twice if both are lost",
        )
        parser.add_argument("--reason", default="", help="for the audit trail")

    def handle(self, *, username: str, lost: list[str], reason: str, **_: Any) -> None:
        token = services.recover(
            username, password="password" in lost, second_factor="second-factor" in lost, reason=reason
        )
        self.say(f"Ended the sessions of {username}.")
        if "second-factor" in lost:
            self.say("Removed their second factors. They can set up new ones after signing in.")
        if token:
            url = printed_url(reverse("choose-password", args=[token]))
            self.say(f"They choose a new password with this link, once, within 24 hours: {url}")
