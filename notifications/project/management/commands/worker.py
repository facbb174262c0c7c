from typing import Any

from notifications.project.serving import ServingCommand, worker_child


class Command(ServingCommand):
    help = "Run the workers alone: sending and reconciliation."

    def handle(self, **_: Any) -> None:
        self.run([worker_child()], "The workers are running.")
