import io
import json
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from notifications.core.encryption.records import read_ciphertexts
from notifications.ledger.models import Observation
from reconcile.inbox import mail
from tests.reconcile.inbox import imap
from tests.reconcile.inbox.support import attempt_of, fates, suppressed
from tests.world import EMAIL

DEAD = [("email", "invalid_recipient", "all")]


def report(notice=None, to=EMAIL, action="failed", status="5.1.1", words="550 5.1.1 User unknown"):
    reference = attempt_of(notice).id.hex if notice else "0" * 32
    return (
        "From: MAILER-DAEMON@example.net\nSubject: Delivery report\nMIME-Version: 1.0\n"
        "Content-Type: multipart/report; report-type=delivery-status; boundary=b\n\n"
        "--b\n\nA report.\n--b\nContent-Type: message/delivery-status\n\n"
        f"Reporting-MTA: dns; example.net\nOriginal-Envelope-Id: {reference}\n\n"
        f"Final-Recipient: rfc822; {to}\nAction: {action}\nStatus: {status}\nDiagnostic-Code: smtp; {words}\n\n--b--\n"
    ).encode()


def test_a_relay_that_goes_silent_after_the_dot_gets_one_copy(world, line):
    notice = line("smtp").send("took-and-dropped")
    world.work(5, seconds=11)
    assert (world.causes(notice), len(world.sandbox.received()), suppressed()) == (
        ["submission_unknown"],
        1,
        [],
    )
    mail.ingest([report(notice)])
    assert (world.status(notice), suppressed()) == ("failed", DEAD)


@pytest.mark.parametrize("later", [False, True])
def test_no_such_mailbox_suppresses_whether_said_at_once_or_in_a_bounce(world, line, later):
    main = line("smtp")
    notice = main.send(None if later else "hard-bounce")
    if later:
        assert [taken.outcome for taken in mail.ingest([report(notice)] * 2)] == ["applied", "repeat"]
    assert (world.states(notice), suppressed()) == (["permanent_failure"], DEAD)
    assert (world.status(main.send()), world.sandbox.requests("send")) == ("suppressed", 1)


def test_failures_that_are_not_about_the_address_suppress_nobody(world, line):
    main = line("smtp")
    for fault in ("soft-bounce", "mailbox-full", "blocked"):
        main.send(fault)
    world.wait(minutes=1)
    for words in ("550 5.6.0 Malformed header", "550 5.7.1 Refused", "552 5.2.2 Full", "451 4.3.0 Try later"):
        notice = main.post()
        world.work(seconds=1)
        mail.ingest([report(notice, status=words[4:9], words=words)])
        assert world.states(notice)[0].endswith("_failure")
    # Last, since it pauses the provider.
    assert world.states(main.send("bad-credentials"))[0] == "transient_failure"
    assert suppressed() == []


def test_a_dead_forwarding_target_suppresses_nobody(world, line):
    notice = line("smtp").send()
    mail.ingest([report(notice, to="elsewhere@example.net")])
    assert (world.states(notice), suppressed()) == (["permanent_failure"], [])


def test_a_bounce_without_our_reference_changes_nothing(world, line):
    notice = line("smtp").send()
    mail.ingest([report()])
    assert (world.states(notice), suppressed(), fates()) == (["accepted"], [], ["unmatched"])


def test_a_delay_warning_and_an_auto_reply_fail_nothing_and_are_kept(world, line):
    notice = line("smtp").send()
    away = (
        f"From: {EMAIL}\nSubject: Out of office\nAuto-Submitted: auto-replied\n"
        f"In-Reply-To: <{attempt_of(notice).id.hex}@example.com>\n\nCall extension 550, user unknown to me.\n"
    ).encode()
    mails = [away, report(notice, action="delayed", status="4.1.1")]
    assert [taken.kind for taken in mail.ingest(mails)] == ["autoreply", "delayed"]
    assert (world.states(notice), suppressed()) == (["accepted"], [])
    kept = read_ciphertexts(Observation.objects.filter(source="mail").values_list("id", flat=True))
    assert sorted(kept.values()) == sorted(mails)


def test_a_mailbox_is_read_on_schedule_and_each_mail_counts_once(world, line):
    with imap.running() as server:
        main = line("smtp", **server.options)
        notice = main.send()
        main.reconcile(seconds=0)
        server.mails += [f"Subject: {n}\n\nHello".encode() for n in range(25)] + [report(notice)]
        for _ in range(2):
            main.reconcile(seconds=61)
        assert (world.states(notice), server.fetches) == (["permanent_failure"], 26)
        server.validity = 2
        main.reconcile(seconds=61)
        assert (server.fetches, len(fates())) == (52, 26)


@pytest.mark.parametrize("key", ["imap_password", "imap_folder"])
def test_doctor_names_the_key_to_mend(line, key):
    with imap.running() as server:
        line("smtp", **server.options)
        call_command("doctor", stdout=(out := io.StringIO()))
        assert "cannot prove delivery" in out.getvalue()
        line("smtp", **server.options | {key: "wrong"})
        with pytest.raises(CommandError, match="1 fault"):
            call_command("doctor", stdout=out)
        assert key in out.getvalue()


def test_a_bounce_comes_in_by_pipe(world, line, monkeypatch):
    notice = line("smtp").send()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(report(notice))))
    call_command("bounces", "ingest", stdout=(out := io.StringIO()))
    assert (json.loads(out.getvalue())["notice"], suppressed()) == (str(notice), DEAD)


def test_a_bounce_comes_in_by_upload(world, line):
    notice = line("smtp").send()

    def upload(role, raw):
        return world.browser(role).post(
            "/inbox/upload/", {"file": SimpleUploadedFile("a.eml", raw)}, follow=True
        )

    assert upload("auditor", report(notice)).status_code == 403
    assert "larger than" in upload("operator", b"x" * (mail.MAX_BYTES + 1)).text
    assert "A bounce came back for attempt 1" in upload("operator", report(notice)).text


def test_classify_needs_no_database_and_goes_on_past_a_missing_file(tmp_path):
    (file := tmp_path / "a.eml").write_bytes(report())
    command = [sys.executable, "-m", "noticeledger", "bounces", "classify", tmp_path / "none", file]
    done = subprocess.run(
        [*command, "--data", tmp_path / "data"], capture_output=True, text=True, check=False
    )
    assert json.loads(done.stdout) == {
        "file": str(file),
        "kind": "bounce",
        "reason": "invalid_recipient",
        "suppress": True,
    }
    assert (done.returncode, "cannot be read" in done.stderr, (tmp_path / "data").exists()) == (
        1,
        True,
        False,
    )


def test_a_dkim_signature_is_its_own_evidence_and_not_delivery(world, line):
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    notice = line("smtp", dkim_domain="example.com", dkim_selector="s1", dkim_key=pem.decode()).send()
    signed = Observation.objects.get(status="dkim_signed")
    assert (signed.state, signed.code, world.states(notice)) == (
        "",
        "s1._domainkey.example.com",
        ["accepted"],
    )
    assert "signed attempt 1 with DKIM" in world.browser("support").get(f"/notices/{notice}/").text
