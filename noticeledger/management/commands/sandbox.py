from typing import Any

from django.core.management.base import CommandParser

from notifications.core import commands
from notifications.sandbox import server


class Command(commands.Command):
    help = "Run a local stand-in for the providers, which injects faults and shows what it received."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=9000)
        parser.add_argument(
            "--latency", type=float, default=0, metavar="SECONDS", help="the delay of every reply"
        )
        parser.add_argument("--quiet", action="store_true", help="do not print a providers.toml")

    def handle(self, *, port: int, latency: float, quiet: bool, **_: Any) -> None:
        url = f"http://127.0.0.1:{port}"
        if not quiet:
            self.say(
                f"# The sandbox is at {url}/. To use it, put this in providers.toml:\n\n{server.providers_toml(url)}"
            )
        server.run("127.0.0.1", port, latency)
