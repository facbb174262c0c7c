from typing import Any

from django.core.management.base import CommandParser

from notifications.project.processes.serving import ServingCommand, Web


class Command(ServingCommand):
    help = "Run the console and the API alone."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_web_arguments(parser)

    def handle(self, *, host: str, port: int, web_processes: int, **_: Any) -> None:
        web = Web(host, port, web_processes)
        self.run([web.child()], web.greeting(), web.is_up)
