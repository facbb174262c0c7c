from typing import Any

from noticeledger.processes.serve import Web, WebCommand, worker_child


class Command(WebCommand):
    help = "Run the console, the API and the workers until stopped."

    def handle(self, *, host: str, port: int, web_processes: int, **_: Any) -> None:
        web = Web(host, port, web_processes)
        self.run([web.child(), worker_child()], web.greeting(), web.is_up)
