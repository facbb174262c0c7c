from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from notifications.accounts import services
from notifications.accounts.roles import Role
from notifications.foundation import commands


class Command(commands.Command):
    help = "Print a one-time link that creates an account, for when no admin can sign in."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the person's full name")
        parser.add_argument("--role", action="append", required=True, choices=Role.values, dest="roles")

    def handle(self, *, name: str, roles: list[str], **_: Any) -> None:
        token = services.invite(name=name[:150], roles=roles, by=None)
        self.say((settings.PUBLIC_URL or "http://127.0.0.1:8000") + reverse("join", args=[token]))
