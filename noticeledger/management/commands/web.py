from typing import Any

from noticeledger.processes.serve import Web, WebCommand


class Command(WebCommand):
    help = "Run the console and the API alone."

    def handle(self, *, host: str, port: int, web_processes: int, **_: Any) -> None:
        web = Web(host, port, web_processes)
        self.run([web.child()], web.greeting(), web.is_up)
