import json
from typing import Any

from noticeledger import seed
from noticeledger.processes import demo
from noticeledger.processes.serve import Web, WebCommand


class Command(WebCommand):
    help = "Run a test instance with the sandbox as its providers and a trickle of made-up notices."

    def handle(self, *, host: str, port: int, web_processes: int, **_: Any) -> None:
        web = Web(host, port, web_processes)
        seed.seed_for_demo()
        children, sandbox_url = demo.arrange(web)
        self.run(children, _greeting(web, sandbox_url), web.is_up)


def _greeting(web: Web, sandbox_url: str) -> str:
    credentials = json.loads(seed.credentials_file().read_text())
    users = credentials["users"].items()
    return "\n".join(
        [
            f"\n{web.greeting()}",
            f"The sandbox shows what it really received at {sandbox_url}/\n",
            f"  {'Role':<10}{'Username':<16}Password",
            *(f"  {role:<10}{user['username']:<16}{user['password']}" for role, user in users),
            f"\n  export API_KEY={credentials['api_key']}\n",
            "Press Ctrl-C to stop.",
        ]
    )
