"""schemathesis against a live server, over every call in the OpenAPI document.

For a deeper pass: SCHEMATHESIS_ARGS="--max-examples 200 --seed 2 --phases examples,coverage,fuzzing,stateful"
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import orjson

from tests.api.path_ids import existing_ids

CONFIG = Path(__file__).with_name("schemathesis.toml")
QUICK = "--max-examples 8 --seed 1 --phases examples,fuzzing"


def test_schemathesis_finds_nothing(world, live_server, tmp_path):
    document, ids = world.api.get("/api/v1/openapi.json").json(), existing_ids(world)
    calls = {
        f"{verb.upper()} {path}": call
        for path, verbs in document["paths"].items()
        for verb, call in verbs.items()
    }
    # With made-up ids alone, a call on one thing would only ever be seen to answer 404.
    for parameter in (parameter for call in calls.values() for parameter in call["parameters"]):
        if parameter["name"] in ids:
            parameter["example"] = ids[parameter["name"]]
    (tmp_path / "openapi.json").write_bytes(orjson.dumps(document))
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "--config-file", CONFIG, "run", "openapi.json"),
            *("--url", live_server.url, "--header", f"Authorization: Bearer {world.credentials['api_key']}"),
            *("--checks", "all", "--max-redirects", "0", "--generation-database", "none", "--no-color"),
            *("--report-junit-path", "report.xml"),
            *shlex.split(os.environ.get("SCHEMATHESIS_ARGS", QUICK)),
        ],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "*"},
        capture_output=True,
        text=True,
    )
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    cases = ElementTree.parse(tmp_path / "report.xml").iter("testcase")
    assert {case.get("name") for case in cases if case.find("skipped") is None} >= set(calls)
