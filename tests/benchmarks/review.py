"""Times the review queue through `serve`: python -m tests.benchmarks.review [--cases N]"""

import argparse
import re
import time

import httpx

from notifications.sandbox.server import providers_toml
from tests.benchmarks.spine import request, show
from tests.instance import free_port, new_instance
from tests.waiting import eventually

OPEN = "SELECT count(*) FROM ledger_case WHERE resolved_at IS NULL"


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def timed(name, call):
    began = time.monotonic()
    result = call()
    show(name, f"{time.monotonic() - began:.2f} s")
    return result


def settle_all(instance, console, choice, cases):
    url = f"/review/all/{choice}/"
    preview = timed(f"Preview “{choice}”", lambda: console.get(url).raise_for_status())
    fields = {**hidden_fields(preview), "reason": "The provider's outage report", "accept_risk": "on"}

    def confirm_and_wait():
        job = console.post(url, data=fields).headers["Location"].split("/")[-2]
        ended = "SELECT tally FROM work_longjob WHERE id = %s AND status <> 'running'"
        assert eventually(lambda: instance.sql(ended, [job]), 600) == [({"Carried out": cases},)]

    timed(f"“{choice}” for {cases:,} cases, from the click to the job's end", confirm_and_wait)


def post_notices(instance, count):
    """The stand-in never reports on these, so each attempt ends in a case."""
    for start in range(0, count, 1000):
        keys = range(start, min(start + 1000, count))
        notices = [request(str(key), "security-alert", "no-receipt") for key in keys]
        instance.api("notices/batch", {"notices": notices})


def wait_for_cases(instance, count):
    while instance.sql(OPEN) != [(count,)]:
        time.sleep(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=5000)
    cases = parser.parse_args().cases
    with new_instance() as instance:
        instance.run("seed", "--notices", 0).check_returncode()
        port = free_port()
        instance.start("sandbox", "--port", port)
        (instance.folder / "providers.toml").write_text(providers_toml(f"http://127.0.0.1:{port}"))
        instance.serve()
        with httpx.Client(base_url=instance.url, trust_env=False, timeout=60) as console:
            user = instance.credentials["users"]["operator"]
            form = hidden_fields(console.get("/accounts/login/"))
            console.post(
                "/accounts/login/", data={**form, "login": user["username"], "password": user["password"]}
            )
            post_notices(instance, cases)
            wait_for_cases(instance, cases)
            console.get("/review/")
            timed("The queue's page", lambda: console.get("/review/").raise_for_status())
            settle_all(instance, console, "send", cases)
            wait_for_cases(instance, cases)
            settle_all(instance, console, "close", cases)


if __name__ == "__main__":
    main()
