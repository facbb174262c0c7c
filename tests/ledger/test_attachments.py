import base64

import pytest

from notifications.content.models import Template
from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.models import Ciphertext
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.ledger import actions, provider_registry
from notifications.ledger.attachments import memory_budget, storage
from notifications.ledger.models import Notice
from notifications.ledger.revisions import reissue, withdrawal
from notifications.ledger.revisions import release as revisions_release
from notifications.ledger.sending import dispatch
from notifications.ledger.sending.sender import Sender
from notifications.providers.adapters.postmark import Postmark
from tests.attaching import NOTE, STATEMENT, TERMS, arrived, given, release
from tests.reconcile.inbox.support import Line
from tests.world import PHONE


def refusal(world, **request):
    response = world.call("notices", world.request(**request))
    assert response.status_code == 422, response.content
    [error] = response.json()["errors"]
    return error["field"], error["message"]


@pytest.mark.parametrize("kind", ["postmark", "ses", "sendgrid", "mailgun", "resend", "smtp"])
def test_a_retry_sends_the_revisions_files_and_then_the_callers(world, kind):
    release(world, TERMS)
    notice = Line(world, kind).send("throttled", attachments=given(STATEMENT, NOTE))
    world.work(1, seconds=10)
    assert len(world.states(notice)) == 2
    assert arrived(world) == [[TERMS, STATEMENT, NOTE]]
    assert world.get(notice)["attachments"] == 3


def test_a_replay_is_the_same_request(world):
    release(world, TERMS)
    notice = Line(world, "resend").send("took-and-dropped", attachments=given(STATEMENT))
    world.work(1, seconds=3)
    assert world.sandbox.requests("send") == 2
    assert Notice.objects.get(pk=notice).observations.get(source="replay").state == "accepted"
    assert arrived(world) == [[TERMS, STATEMENT]]


def test_a_resend_a_copy_and_a_reissue_carry_the_same_bytes(world):
    first = release(world, TERMS, policy={"on_unknown": "resend"})
    world.sandbox.inject("dropped-first")
    sent = world.post(attachments=given(STATEMENT))
    world.work(4, seconds=5)
    actions.send_copies({sent: "email"}, note="They asked", by=world.person("operator").actor)
    world.send()
    assert arrived(world) == [[TERMS, STATEMENT]] * 2
    world.post(attachments=given(NOTE, STATEMENT))
    withdrawal.withdraw_revision(first, reason="Wrong terms", by=world.person("approver"))
    release(world, corrected := (TERMS[0], b"%PDF-1.7 corrected"))
    assert reissue.reissue_notices(first, by=world.person("approver")).issued == 1
    world.send()
    assert arrived(world)[2:] == [[corrected, NOTE, STATEMENT]]


def test_an_sms_fallback_goes_without_them_and_the_page_says_so(world):
    release(world, TERMS)
    notice = world.post("hard-bounce@example.com", PHONE, attachments=given(STATEMENT))
    world.work(2, seconds=5)
    assert arrived(world) == [[TERMS, STATEMENT], []]
    assert "without the attachments" in world.browser("support").get(f"/notices/{notice}/").text


def test_the_bytes_are_in_the_fingerprint_but_not_in_the_limit_on_json(world):
    release(world)
    large = ("large.txt", b"a" * 400_000)
    request = world.request(attachments=given(large))
    changed = {**request, "attachments": given((large[0], large[1] + b"b"))}
    renamed = {**request, "attachments": given(("other.txt", large[1]))}
    codes = [world.call("notices", each).status_code for each in (request, request, changed, renamed)]
    assert codes == [201, 200, 409, 409]


def test_a_notice_without_attachments_is_stored_and_hashed_without_a_trace_of_them(world):
    world.release("security-alert")
    request = world.request()
    notice = world.call("notices", request).json()["id"]
    assert world.call("notices", {**request, "attachments": []}).status_code == 200
    [plaintext] = decrypt_records([Notice.objects.get(pk=notice).pk], contents=True).values()
    assert set(plaintext.contents["email"]) == {"to", "sender", "reply_to", "subject", "text", "html"}
    assert "attachments" not in plaintext.metadata
    assert "attachments" not in Template.objects.get(key="security-alert").released.document_json


def test_bad_attachments_are_refused_with_their_cause(world):
    assert "not approved to take" in refusal(world, attachments=given(NOTE))[1]
    release(world, TERMS, callers="required")
    many = [(f"{n}.txt", b"x") for n in range(11)]
    cases = [
        ([], "attachments", "at least one"),
        (given(("run.exe", b"MZ")), "attachments.0.name", "must end in"),
        (given(("../up.txt", b"x")), "attachments.0.name", "no folder"),
        (given(("a\r\nBcc: b.txt", b"x")), "attachments.0.name", "control character"),
        (given(("a\u202efdp.txt", b"x")), "attachments.0.name", "control character"),
        (given(("規" * 80 + ".txt", b"x")), "attachments.0.name", "240 bytes"),
        (given(NOTE, ("empty.txt", b"")), "attachments.1.content", "empty"),
        (given(("error.pdf", b"<html>Not found")), "attachments.0.content", "not that of a .pdf"),
        ([{"name": "a.txt", "content": "data:text/plain;base64,eA=="}], "attachments.0.content", "base64"),
        ([{"name": "a.txt", "content": "é"}], "attachments.0.content", "base64"),
        ([{"name": "a.txt"}], "attachments.0.content", "required"),
        (["a.txt"], "attachments.0", "object"),
        ("a.txt", "attachments", "list"),
        (given(NOTE, ("NOTE.txt", b"x")), "attachments", "same name"),
        (given(*many[:10]), "attachments", "counting the template's own"),
        (given(*many), "attachments", "at most 10"),
        (given(("large.txt", bytes(15_000_001))), "attachments.0.content", "at most 15 MB"),
        (given(("large.txt", bytes(7_400_000))), "attachments", "“mail” takes at most 10 MB"),
    ]
    for files, field, cause in cases:
        found = refusal(world, attachments=files)
        assert found[0] == field and cause in found[1], found
    assert refusal(world, email=None, phone=PHONE, attachments=given(NOTE))[0] == "to.email"
    assert not Notice.objects.exists()


def test_wrapped_base64_and_a_decomposed_name_give_the_clean_result(world):
    release(world)
    content = b"line\n" * 100
    world.post(
        attachments=[{"name": " Re\u0301sume\u0301.TXT", "content": base64.encodebytes(content).decode()}]
    )
    world.send()
    assert arrived(world) == [[("Résumé.TXT", content)]]


def test_a_revision_that_its_provider_cannot_carry_is_not_released(world, monkeypatch):
    revision = release(world, TERMS)
    monkeypatch.setattr(Postmark, "largest_mail", 5000)
    with pytest.raises(Refused, match="takes at most 5 kB"):
        revisions_release.release_revision(revision, by=world.person("approver"))


def test_a_notice_that_meets_a_smaller_provider_later_fails_with_its_cause(world, monkeypatch):
    release(world, TERMS)
    notice = world.post()
    monkeypatch.setattr(Postmark, "largest_mail", 5000)
    world.send()
    assert (world.states(notice), world.sandbox.requests("send")) == (["permanent_failure"], 0)
    assert "are larger than “mail” takes" in world.browser("support").get(f"/notices/{notice}/").text


def test_an_email_never_goes_without_its_attachment_and_holds_up_no_other(world):
    release(world, TERMS)
    damaged, _ = (world.post(attachments=given(STATEMENT)) for _ in range(2))
    Ciphertext.objects.filter(id=storage.ciphertext_id(damaged)).update(body=bytes(60))
    world.send()
    assert world.states(damaged) == ["permanent_failure"]
    assert arrived(world) == [[TERMS, STATEMENT]]


def test_a_revisions_file_is_stored_once_and_nothing_is_in_clear(world):
    release(world, TERMS)
    before = Ciphertext.objects.count()
    release(world, TERMS, callers="required")
    world.call("notices/batch", {"notices": [world.request(attachments=given(STATEMENT)) for _ in range(5)]})
    assert Ciphertext.objects.count() == before + 5
    rows = sql.fetch("SELECT body FROM vault_ciphertext UNION ALL SELECT label || contents FROM vault_locker")
    assert not [
        secret
        for secret in (TERMS[1], STATEMENT[1], STATEMENT[0].encode())
        for (row,) in rows
        if secret in row
    ]


def test_the_sender_loads_a_bounded_amount_and_lets_other_notices_pass(world, monkeypatch):
    monkeypatch.setattr(memory_budget, "MOST_BYTES", 2500)
    world.provider_options("concurrency = 5")
    release(world, ("terms.txt", b"x" * 1000))
    heavy = [world.post() for _ in range(8)]
    world.release("plain")
    light = world.post(template="plain")
    world.sandbox.inject("stalled", times=None)
    sender = Sender()
    try:
        for _ in range(3):
            sender.turn(take_work=True)
        assert sorted(world.states(each)[0] for each in heavy) == ["queued"] * 5 + ["sending"] * 3
        assert world.states(light) == ["sending"]
    finally:
        sender.close()
    world.sandbox.reset()
    world.send()
    assert len(arrived(world)) == 5


def test_what_is_urgent_gets_the_memory_first(world):
    release(world, TERMS, policy={"priority": "bulk"})
    world.post()
    release(world, TERMS, policy={"priority": "urgent"})
    urgent = world.post()
    claimed = dispatch.claim(
        provider_registry.providers()["mail"], 10, None, memory_budget.MemoryAllowance(1)
    )
    assert [each.notice_id for each in claimed] == [urgent]


def test_opening_one_takes_the_permission_and_is_audited(world):
    release(world, TERMS)
    notice = world.post(attachments=given(STATEMENT))
    operator, url = world.browser("operator"), f"/notices/{notice}/attachments/2/"
    masked = operator.get(f"/notices/{notice}/").text
    assert "CSV file" in masked and STATEMENT[0] not in masked
    assert STATEMENT[0] in operator.post(f"/notices/{notice}/reveal/").text
    assert (world.browser("author").post(url).status_code, operator.get(url).status_code) == (403, 302)
    assert operator.post(f"/notices/{notice}/attachments/3/").status_code == 404
    response = operator.post(url)
    assert (response.content, response["Content-Type"]) == (STATEMENT[1], "application/octet-stream")
    assert response["Content-Disposition"].startswith("attachment; filename*=utf-8''%D0%92")
    event = AuditEvent.objects.get(action="notice.attachment_opened")
    assert (event.object_id, event.detail) == (str(notice), {"attachment": 2})
