"""The manual's programs, against a staging instance set up as the manual says: seed, sandbox, serve."""

import json

import httpx
import pytest

from tests.api import manual
from tests.instance import free_port, new_instance
from tests.waiting import eventually

EXAMPLES = manual.code_in("docs/api-examples.md")
RUN_BY_OTHER_TESTS = {"A webhook receiver", "The table", "Your transaction", "The relay"}


class Staging:
    def __init__(self, instance):
        self.instance, self.api, self.sandbox_port = instance, instance.api, free_port()
        instance.environment["PYTHONUNBUFFERED"] = "1"
        instance.seed()
        instance.start("sandbox", "--port", self.sandbox_port)
        eventually(lambda: "[text]" in instance.log.read_text(), 60)
        (instance.folder / "providers.toml").write_text(instance.log.read_text())
        instance.serve()

    def run(self, language, code):
        key = self.instance.credentials["api_key"]
        variables = {"LEDGER_URL": self.instance.url, "API_KEY": key}
        return manual.run(language, code, cwd=self.instance.folder, **variables).splitlines()

    def copies(self, to):
        url = f"http://127.0.0.1:{self.sandbox_port}/messages.json"
        return len(httpx.get(url, params={"to": to}, trust_env=False).json()["messages"])


@pytest.fixture
def staging():
    with new_instance() as instance:
        yield Staging(instance)


def check_curl(staging, run):
    (posted, found), (repeated, _) = ([json.loads(line) for line in run()] for _ in range(2))
    assert [posted["id"]] == [repeated["id"]] == [notice["id"] for notice in found["items"]]
    assert eventually(lambda: staging.copies("curl@example.com"), 60) == 1


def check_python(staging, run):
    *timeline, status = run()
    assert (status, staging.copies("python+took-and-dropped@example.com")) == ("delivered", 1)
    assert any("it is unknown whether" in line for line in timeline)


def check_node(staging, run):
    assert [line.split()[0] for line in run()] == ["201", "201", "422", "sign-in-2004", "sign-in-2003"]
    eventually(lambda: staging.copies("node@example.com") == staging.copies("+12025550104") == 1, 60)


def check_pdf(staging, run):
    assert json.loads(run()[0])["attachments"] == 1
    assert eventually(lambda: staging.copies("statement@example.com"), 60) == 1


def check_deploy(staging, run):
    paused, resumed = map(json.loads, run())
    assert [pause["template"] for pause in paused["pauses"]] == ["payout-hold"]
    assert resumed == {"changed": True, "pauses": []}


CHECKS = {
    "curl": check_curl,
    "Python": check_python,
    "Node": check_node,
    "A PDF": check_pdf,
    "A deploy script": check_deploy,
}


def test_every_example_does_what_its_text_says(staging):
    assert EXAMPLES.keys() == CHECKS.keys() | RUN_BY_OTHER_TESTS
    assert [provider["sandbox"] for provider in staging.api("providers")["items"]] == [True, True]
    for heading, check in CHECKS.items():
        check(staging, lambda heading=heading: staging.run(*EXAMPLES[heading]))
    language, code = manual.code_in("README.md")["Send a notice"]
    [reply] = staging.run(language, code.replace("http://127.0.0.1:8000", staging.instance.url))
    assert json.loads(reply)["revision"] == "payout-hold@3"
