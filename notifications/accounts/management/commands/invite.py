from typing import Any

from django.core.management.base import CommandParser
from django.urls import reverse

from notifications.accounts import services
from notifications.accounts.context import printed_url
from notifications.accounts.roles import Role
from notifications.core import commands


class Command(commands.Command):
    help = "Print a one-time link that creates an account, for when no admin can sign in."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the person's full name")
        parser.add_argument("--role", action="append", required=True, choices=Role.values, dest="roles")

    def handle(self, *, name: str, roles: list[str], **_: Any) -> None:
        token = services.invite(name=name.strip()[:150], roles=roles, by=None)
        self.say(printed_url(reverse("join", args=[token])))
