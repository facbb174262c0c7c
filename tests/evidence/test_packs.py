import hashlib
import re
import zipfile
from types import SimpleNamespace

import orjson
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.conf import settings

from notifications.content.models import Template
from notifications.core.audit.models import AuditEvent
from notifications.core.enums import Source, State
from notifications.evidence import retention, views
from notifications.evidence.packs import builder
from notifications.evidence.packs.checker import check_pack
from notifications.evidence.seals import chain, signatures
from notifications.ledger import actions
from notifications.ledger.findings import record_findings
from notifications.ledger.models import Attempt
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Report
from tests.evidence.support import files_of, pack_of, zipped
from tests.ledger.support import report_on
from tests.world import EMAIL

FINGERPRINT = signatures.fingerprint(signatures.public_key(settings.KEYS.signing))


def signed_again(files, key):
    manifest = orjson.loads(files.pop("manifest.json"))
    del files["manifest.sig"]
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    content = orjson.dumps(manifest | {"key": signatures.public_key(key), "files": digests})
    return files | {"manifest.json": content, "manifest.sig": signatures.sign(key, content).encode()}


def claims(files):
    rows = re.findall(
        r'<th scope="row">(Accepted|Delivered|An operator)[^<]*</th><td>(.*?)</td>',
        files["report.html"].decode(),
        re.S,
    )
    return {name: "<strong>No" not in cell for name, cell in rows}


def test_a_fresh_notice_has_a_pack_at_once(world, tmp_path, command):
    notice_id = world.post()
    path = zipped(pack_of(world, notice_id), tmp_path)
    status, said = command("evidence", "verify", path, "--key", FINGERPRINT.upper())
    assert status == 0 and FINGERPRINT in said
    assert AuditEvent.objects.get(action="evidence.exported").object_id == str(notice_id)
    assert "another key" in command("evidence", "verify", path, "--key", "0" * 64)[1]
    assert command("evidence", "verify", path, "--key", "")[0] == 1
    assert world.api.get("/api/v1/notices/nothing/evidence").status_code == 404


def test_a_verifier_written_from_the_documented_format_agrees(sealed):
    files = pack_of(sealed, sealed.delivered)
    manifest = orjson.loads(files["manifest.json"])
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(manifest["key"]))
    key.verify(bytes.fromhex(files["manifest.sig"].decode()), files["manifest.json"])
    seals = {}
    for seal in orjson.loads(files["seals.json"]):
        key.verify(bytes.fromhex(seal["signature"]), seal["statement"].encode())
        seals[orjson.loads(seal["statement"])["number"]] = orjson.loads(seal["statement"])
    record = orjson.loads(files[f"notices/{sealed.delivered}/record.json"])
    rows = record["rows"] + orjson.loads(files[f"revisions/{record['revision']}.json"])["rows"]
    assert {row["kind"] for row in rows} >= {
        "notice",
        "attempt",
        "submission",
        "observation",
        "revision",
        "signature",
    }
    for row in rows:
        # RFC 9162, section 2.1.3.2.
        node, index, last = (
            hashlib.sha256(b"\0" + row["row"].encode()).digest(),
            row["index"],
            seals[row["seal"]]["size"] - 1,
        )
        for sibling in map(bytes.fromhex, row["proof"]):
            on_right = index & 1 or index == last
            node = hashlib.sha256(b"\1" + (sibling + node if on_right else node + sibling)).digest()
            while on_right and index and not index & 1:
                index, last = index >> 1, last >> 1
            index, last = index >> 1, last >> 1
        assert (last, node.hex()) == (0, seals[row["seal"]]["root"])
    content = files[f"notices/{sealed.delivered}/email.json"]
    assert (
        hashlib.sha256(record["salt"].encode() + content).hexdigest()
        == sealed.get(sealed.delivered)["attempts"][0]["content_hash"]
    )
    assert orjson.loads(content)["to"] == EMAIL


def test_any_file_that_is_changed_removed_or_added_is_named(sealed, tmp_path):
    files = pack_of(sealed, sealed.delivered)
    assert any("/raw/" in name for name in files)
    for name in files:
        for altered in (
            files | {name: files[name][:-2] + b"~\n"},
            {k: v for k, v in files.items() if k != name},
        ):
            assert name in " ".join(check_pack(zipped(altered, tmp_path)).problems)
    assert "extra.txt: it was added" in check_pack(zipped(files | {"extra.txt": b""}, tmp_path)).problems[0]
    with pytest.warns(UserWarning), zipfile.ZipFile(zipped(files, tmp_path), "a") as archive:
        archive.writestr("report.html", files["report.html"])
    assert "more than once" in check_pack(tmp_path / "pack.zip").problems[0]


def test_a_new_manifest_does_not_cover_for_changed_rows_or_content(sealed, tmp_path):
    files, folder = pack_of(sealed, sealed.bounced), f"notices/{sealed.bounced}"
    assert (
        "is not signed by" in check_pack(zipped(signed_again(dict(files), b"x" * 32), tmp_path)).problems[0]
    )
    files[f"{folder}/record.json"] = files[f"{folder}/record.json"].replace(
        b"permanent_failure", b"delivered"
    )
    files[f"{folder}/email.json"] = files[f"{folder}/email.json"].replace(b"Reader", b"Other")
    problems = " ".join(check_pack(zipped(signed_again(files, settings.KEYS.signing), tmp_path)).problems)
    assert "is not one that was sealed" in problems and "is not the content" in problems


def test_what_is_not_a_pack_is_refused_in_words(db, tmp_path, command):
    (tmp_path / "text").write_text("hello")
    assert "is not a zip" in command("evidence", "verify", tmp_path / "text")[1]
    assert "cannot be read" in command("evidence", "verify", tmp_path / "absent")[1]
    assert (
        "not in the pack's format"
        in command("evidence", "verify", zipped({"manifest.json": b"[]"}, tmp_path))[1]
    )


def test_the_pack_of_a_tampered_notice_says_so_and_fails(sealed, tamper, tmp_path):
    tamper("UPDATE ledger_attempt SET state = 'delivered' WHERE notice_id = %s", sealed.bounced)
    files = pack_of(sealed, sealed.bounced)
    assert b"fails its checks" in files["report.html"] and not claims(files)["Delivered"]
    assert check_pack(zipped(files, tmp_path)).problems


def test_a_pack_does_not_pass_lost_content_off_as_purged(sealed, tamper, tmp_path):
    files = pack_of(sealed, sealed.delivered)
    del files[f"notices/{sealed.delivered}/email.json"]
    [problem] = check_pack(zipped(signed_again(files, settings.KEYS.signing), tmp_path)).problems
    assert "email.json: it is missing, and no purge" in problem
    tamper("UPDATE vault_locker SET contents = '' WHERE id = %s", sealed.delivered)
    tamper("UPDATE vault_ciphertext SET body = body || 'x' WHERE locker_id = %s", sealed.bounced)
    for notice_id in (sealed.delivered, sealed.bounced):
        files = pack_of(sealed, notice_id)
        assert b"fails its checks" in files["report.html"] and check_pack(zipped(files, tmp_path)).problems


def test_the_report_keeps_accepted_delivered_and_attested_apart(sealed):
    assert claims(pack_of(sealed, sealed.delivered)) == {
        "Accepted": True,
        "Delivered": True,
        "An operator": False,
    }
    actions.attest_delivered(
        [sealed.open_cases(sealed.in_review)[0].id],
        note="They <b>said so",
        by=sealed.person("operator").actor,
    )
    files = pack_of(sealed, sealed.in_review)
    assert claims(files) == {"Accepted": True, "Delivered": False, "An operator": True}
    assert b"They &lt;b&gt;said so" in files["report.html"]
    assert not re.search(rb"<(script|link|img)", files["report.html"])


def test_the_report_shows_a_contradicted_delivery_and_an_acceptance_under_a_clashing_id(world):
    first, second = world.post(), world.post("dropped-first@example.com")
    world.send()
    for state in (State.DELIVERED, State.TRANSIENT_FAILURE):
        report_on(first, state=state)
    assert b"contradicted by a report of failure" in pack_of(world, first)["report.html"]
    reply = Report(state=State.ACCEPTED, external_id=world.sandbox.received()[0].id)
    record_findings([Finding(second, Attempt.objects.get(notice_id=second).id, Source.SEND_REPLY, [reply])])
    assert claims(pack_of(world, second))["Accepted"]


def test_packs_for_a_recipient_and_for_a_filter(sealed, tmp_path, monkeypatch, command):
    auditor = sealed.browser("auditor")
    query = "match=" + auditor.post("/search/", {"sought": EMAIL})["Location"].split("/")[2]
    for wanted, count in ((query, 1), ("template=security-alert", 2)):
        verdict = check_pack(zipped(files_of(auditor.post(f"/notices/evidence/?{wanted}")), tmp_path))
        assert (verdict.notices, verdict.problems) == (count, [])
    assert command("evidence", "export", tmp_path / "one.zip", "--recipient", EMAIL.upper())[0] == 0
    assert check_pack(tmp_path / "one.zip").notices == 1
    assert "No notice matches" in command("evidence", "export", tmp_path / "none.zip", "--notice", "x")[1]
    assert not (tmp_path / "none.zip").exists()
    assert sealed.browser("support").post(f"/notices/{sealed.delivered}/evidence/").status_code == 403
    monkeypatch.setattr(builder, "MOST_NOTICES", 2)
    assert "at most 2 notices" in auditor.post("/notices/evidence/", follow=True).text


def test_the_console_tells_its_own_packs_from_changed_and_foreign_ones(world, tmp_path, monkeypatch):
    files, auditor = pack_of(world, world.post(recipient_id="seller-77")), world.browser("auditor")
    assert b"seller-77" in files["report.html"]

    def said(path):
        with path.open("rb") as file:
            return auditor.post("/check-a-pack/", {"pack": file}).text

    assert "intact, and was signed here" in said(zipped(files, tmp_path))
    changed = files | {"report.html": b"Delivered"}
    assert "report.html: it was changed" in said(zipped(changed, tmp_path))
    assert "Do not rely" in said(zipped(signed_again(changed, bytes(32)), tmp_path))
    monkeypatch.setattr(chain, "keyring", SimpleNamespace(in_force=lambda use: bytes(32)))
    foreign = said(zipped(files, tmp_path))
    assert "anyone can sign a pack" in foreign and "signed here" not in foreign
    (tmp_path / "report.html").write_bytes(files["report.html"])
    assert "not a zip file" in said(tmp_path / "report.html")
    monkeypatch.setattr(views, "MOST_BYTES", 1000)
    assert "too large" in said(zipped(files, tmp_path))


def test_a_key_that_is_used_again_after_a_purge_gives_a_sound_pack(world, command, assert_intact, tmp_path):
    world.release("short-lived")
    retention.set_period(Template.objects.get(key="short-lived"), 1, 1, by=world.person("admin").actor)
    for turn in range(3):
        world.post(template="short-lived", idempotency_key="the same")
        # Sealed with it, and kept.
        world.post()
        world.work(1, seconds=60)
        pack = tmp_path / f"{turn}.zip"
        assert command("evidence", "export", pack, "--since", "2020-01-01")[0] == 0
        assert check_pack(pack).problems == []
        world.wait(days=2)
        assert command("privacy", "purge")[0] == 0
        assert_intact()
