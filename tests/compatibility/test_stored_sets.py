"""What each release wrote must still open. It is driven by the command and HTTP, as by someone who upgrades."""

import base64
import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import httpx
import pytest

from notifications.core.version import VERSION
from notifications.jobs.registry import all_tasks
from tests.instance import new_instance
from tests.waiting import eventually

STORED = Path(__file__).parent / "stored"
VERSIONS = sorted(path.parent.name for path in STORED.glob("*/facts.json"))


def succeeds(instance, *arguments):
    result = instance.run(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def holds(now, then):
    """Whether a reply still says all that it said. It may have gained fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def check_the_api(api, facts):
    request, notice = facts["request"], facts["notice"]
    assert holds(api.get(f"notices/{notice['id']}").json(), notice)
    terms = {name: request[name] for name in ("idempotency_key", "recipient_id", "reference")}
    for name, value in {"address": request["to"]["email"], **terms}.items():
        found = api.post("notices/search", json={name: value}).json()["items"]
        assert [each["id"] for each in found] == [notice["id"]], name
    repeat = api.post("notices", json=request)
    assert (repeat.status_code, repeat.json()["id"]) == (200, notice["id"])
    assert api.post("notices", json=request | {"data": {"name": "Another"}}).status_code == 409
    new = request | {"idempotency_key": "new", "to": {"email": facts["suppressed"]}}
    assert api.post("notices", json=new).json()["status"] == "suppressed"


def check_the_console(browser, facts, fixed_file):
    def post(path, form=None):
        return browser.post(path, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"], **(form or {})})

    request, page = facts["request"], f"/notices/{facts['notice']['id']}"
    assert post(browser.get(f"{page}/").url, facts["sign_in"]).url.path == f"{page}/"
    revealed = post(f"{page}/reveal/").text
    assert f"Dear {request['data']['name']}" in revealed and request["to"]["email"] in revealed
    assert post(f"{page}/attachments/1/").content == fixed_file
    assert post(f"{page}/attachments/2/").content == base64.b64decode(request["attachments"][0]["content"])


def check_the_worker(instance):
    """The stored schedules give way to this version's, which seal what the checks above have added."""
    [(newest,)] = instance.sql("SELECT max(id) FROM evidence_waiting")
    assert newest
    instance.start("worker")
    eventually(lambda: not instance.sql("SELECT 1 FROM evidence_waiting WHERE id <= %s", [newest]), 90)
    assert {func for (func,) in instance.sql("SELECT func FROM django_q_schedule")} <= all_tasks().keys()


def outcomes(report):
    lines = zipfile.ZipFile(report).read("lines/file-1-part-1.csv").decode("utf-8-sig")
    return [(line["email"], line["outcome"]) for line in csv.DictReader(io.StringIO(lines))]


@pytest.fixture(params=VERSIONS)
def stored(request):
    return STORED / request.param


@pytest.fixture
def facts(stored):
    return json.loads((stored / "facts.json").read_bytes())


def test_a_release_has_its_set():
    assert VERSIONS
    assert VERSION in VERSIONS or "dev" in VERSION, "Run python -m tests.compatibility.make_set"


def test_its_packs_verify_and_its_template_file_has_the_same_hash(stored, facts):
    with new_instance() as instance:
        for pack, said in {"pack.zip": "Notices: 1.", "mailing-report.zip": "each uploaded row: 3."}.items():
            assert said in succeeds(
                instance, "evidence", "verify", stored / pack, "--key", facts["fingerprint"]
            )
        checked = succeeds(instance, "templates", "check", stored / "templates")
    assert checked.split() == [facts["request"]["template"], facts["template_hash"]]


def test_its_backup_restores_and_all_that_it_holds_can_be_used(stored, facts, tmp_path):
    [fixed_file] = (stored / "templates").rglob("*.pdf")
    with new_instance() as instance:
        instance.folder.mkdir()
        shutil.copyfile(stored / "seals.jsonl", instance.folder / "seals.jsonl")
        succeeds(instance, "restore", stored / "database.backup", "--keys", stored / "test-keys.json")
        instance.serve("web")
        key = {"Authorization": f"Bearer {facts['api_key']}"}
        with httpx.Client(base_url=f"{instance.url}/api/v1", headers=key, trust_env=False, timeout=60) as api:
            check_the_api(api, facts)
            (tmp_path / "pack.zip").write_bytes(api.get(f"notices/{facts['notice']['id']}/evidence").content)
            report = io.BytesIO(api.get(f"mailings/{facts['mailing']}/report").content)
        with httpx.Client(
            base_url=instance.url, follow_redirects=True, trust_env=False, timeout=60
        ) as browser:
            check_the_console(browser, facts, fixed_file.read_bytes())
        check_the_worker(instance)
        assert outcomes(report) == outcomes(stored / "mailing-report.zip")
        succeeds(instance, "evidence", "verify", tmp_path / "pack.zip", "--key", facts["fingerprint"])
        succeeds(instance, "audit", "verify", "--seals", stored / "seals.jsonl")
