"""Whose data an erasure or an export covers, and what it says of the rest."""

from notifications.content.models import Comment
from notifications.core import clock
from notifications.core.addresses import recipient_key
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records
from notifications.ledger import actions
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.recipients import remains
from notifications.recipients.coverage import Coverage
from tests.evidence.support import count_events, everything_readable, files_of, finish_jobs
from tests.forms.support import PageForm
from tests.recipients.test_missed import suppress
from tests.world import EMAIL, PHONE

ID, WORK, TYPO = "CUST-1001", "work@example.com", "hard-bounce+typo@example.com"


def readable():
    return set(decrypt_records(list(Notice.objects.values_list("id", flat=True))))


def test_an_id_covers_its_addresses_but_not_one_that_it_shares(world, command, assert_intact, tmp_path):
    theirs = {world.post(phone=PHONE, recipient_id=ID), world.post(WORK, recipient_id=ID), world.post(WORK)}
    others = {
        world.post("partner@example.com", PHONE, recipient_id="CUST-2002"),
        world.post("x@example.com", PHONE),
    }
    suppress(world, WORK)
    suppress(world, PHONE)

    said = command("privacy", "erase", ID, "--dry-run")[1]
    assert "It covers 3 notices, 1 suppression" in said and "would be closed: 3" in said
    assert readable() == theirs | others and count_events("erasure.requested") == 0
    assert "Give --reason" in command("privacy", "erase", ID)[1]
    assert "3 notices" in command("privacy", "export", ID, "--output", tmp_path / "x.zip")[1]
    exported = AuditEvent.objects.filter(action="evidence.exported").values_list("object_id", flat=True)
    assert set(exported) == set(map(str, theirs))

    said = command("privacy", "erase", ID.lower(), "--reason", "They asked")[1]
    assert readable() == others
    assert [mark for mark in (EMAIL, WORK, ID.lower()) if mark in everything_readable()] == []
    assert "+1•••100 (another id uses it too): 2 notices, 1 suppression" in said
    assert "On 1 suppression. Still blocking: 1" in said and "Exports or evidence packs" in said
    assert_intact()


def test_erasing_a_mistyped_address_leaves_the_corrected_notice_to_go(world, command, assert_intact):
    world.release("terms", category="legal", poll_after=["2s"])
    wrong = world.post(TYPO, template="terms", recipient_id=ID)
    world.work(3, seconds=10)
    cases, by = [case.id for case in world.open_cases(wrong)], world.person("operator").actor
    actions.send_to_corrected_address(cases, note="By telephone", by=by, address=EMAIL)
    right = Notice.objects.get(follows_id=wrong).id
    said = command("privacy", "erase", TYPO, "--reason", "A stranger asked")[1]
    assert readable() == {right} and TYPO not in everything_readable()
    assert (
        f"Notice {right} to r•••@example.com" in said
        and "Id •••001 (used with this address): 1 notice" in said
    )
    world.work(3, seconds=10)
    assert world.status(right) == "delivered"
    assert_intact()


def test_erasing_one_notice_of_a_duty_does_not_cancel_the_others(world, command, assert_intact):
    first = world.post("hard-bounce@example.com", PHONE, template=world.release("plain").template.key)
    world.work(3, seconds=10)
    [copy] = actions.send_copies({first: "sms"}, note="Asked", by=world.person("operator").actor)
    said = command("privacy", "erase", PHONE, "--leave-out", copy.id, "--reason", "Asked")[1]
    assert "Notices erased: 1" in said
    world.work(3, seconds=10)
    assert world.status(copy.id) == "delivered"
    assert_intact()


def test_the_console_leaves_out_adds_and_refuses_a_stale_preview(world):
    admin = world.browser("admin")
    world.post(recipient_id=ID)
    kept = {world.post(recipient_id=ID), world.post("stranger@example.com", recipient_id=ID)}
    world.post(WORK, recipient_id="OLD-77")
    url = admin.post("/privacy/", {"who": EMAIL})["Location"]
    page = admin.get(url).text
    assert "It covers 2 notices." in page and f'name="add" value="{reference_hash(ID)}"' in page
    assert EMAIL not in page and ID not in page
    ticks = {
        "add": [reference_hash(ID), reference_hash("OLD-77")],
        "leave_out": [recipient_key("stranger@example.com"), min(kept)],
    }
    exported = files_of(PageForm(admin, admin.get(f"{url}export/", ticks), "Export").submit())
    assert sum(name.endswith("/record.json") for name in exported) == 2

    form = PageForm(admin, admin.get(f"{url}erase/", ticks), "Erase for good")
    world.post("new@example.com", recipient_id=ID)
    page = form.submit({"reason": "They asked"})
    assert "this changed after you opened" in page.text and count_events("erasure.requested") == 0
    PageForm(admin, page, "Erase for good").submit()
    job = finish_jobs()
    assert readable() == kept and "linked, and not covered" in job.summary
    page = admin.get(job.next_url).text
    assert "s•••@example.com (left out): 1 notice" in page and f"Notice {min(kept)}" in page


def test_the_result_names_the_texts_that_cannot_change(world, command):
    revision = world.release("help", body=f"Dear {{{{ name }}}}, write to {EMAIL}.")
    Comment.objects.create(revision=revision, name="A reader", text=f"As {ID} asked", at=clock.now())
    world.post(recipient_id=ID)
    said = command("privacy", "erase", ID, "--reason", "Asked")[1]
    assert "samples of help@1, which is sealed" in said and "Saved versions of the drafts of help" in said
    assert "A comment by A reader on help, revision 1" in said and "security-alert" not in said
    page = world.browser("admin").get(Coverage.of([ID]).url).text
    for each in remains.find(Coverage.of([ID]), is_done=True):
        assert all(line in said and line.replace("'", "&#x27;") in page for line in each.lines)


def test_a_command_that_covers_nothing_says_so(world, command, tmp_path):
    world.post()
    for who in ("nobody@example.com", "CUST-404"):
        status, said = command("privacy", "erase", who, "--reason", "Asked")
        assert status == 0 and "It covers nothing" in said and "Nothing was held on them" in said
        assert "It covers nothing" in command("privacy", "export", who, "--output", tmp_path / who)[1]
    status, said = command("privacy", "erase", EMAIL, "--leave-out", WORK, "--reason", "Asked")
    assert status == 1 and "no address or notice of theirs" in said and len(readable()) == 1
