from notifications.accounts import services as accounts
from notifications.accounts.models import Instance
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import read_ciphertext
from notifications.evidence.seals.chain import seal_waiting
from notifications.recipients import holds
from notifications.recipients.coverage import Coverage
from notifications.recipients.mentions import MentionFinder
from notifications.suppression.models import Suppression
from notifications.suppression.selectors import describe
from tests.evidence.support import everything_readable
from tests.world import EMAIL, PHONE

BY = audit.COMMAND_LINE
BLANKED = {
    "To: <Reader@Example.com>.": "To: <[erased]>.",
    "see...reader@example.com, -reader@example.com": "see...[erased], [erased]",
    "to=reader%40example.com&x=1": "to=[erased]&x=1",
    "rang +1 (202) 555-0100 2 times": "rang [erased] 2 times",
    "On 2027-03-01 (202) 555-0100 rang (001 202 555 0100).": "On 2027-03-01 [erased] rang ([erased]).",
    "+44 (0)20 7946 0018 or 020 7946 0018": "[erased] or [erased]",
    "crm/cust-1001, (CUST-1001).": "crm/[erased], ([erased]).",
    "请联系reader@example.com谢谢": "请联系[erased]谢谢",
}
UNTOUCHED = [
    "proofreader@example.com reader@example.com.au éreader@example.com",
    "+120255501001 and +33 202 555 0100",
    "CUST-10012, XCUST-1001, CUST-1001-B, OLD-CUST-1001, cust-1001@example.com",
]


def note(object_id, text):
    return audit.record(BY, [audit.Entry("thing.done", "notice", object_id, note=text)])[0]


def test_a_mention_is_found_however_it_is_written_and_nothing_else_is(world):
    world.post(phone=PHONE, recipient_id="CUST-1001")
    finder = MentionFinder(Coverage.of(["CUST-1001", "+442079460018"]))
    assert {text: finder.blank(text) for text in BLANKED} == BLANKED
    assert list(map(finder.blank, UNTOUCHED)) == UNTOUCHED
    assert finder.is_in(b'"To:\\nreader@example.com"') and finder.is_in(b"From=%2B12025550100")


def test_a_mention_on_someone_elses_record_is_blanked_with_a_trace(world, command, assert_intact):
    world.post(phone=PHONE, recipient_id="CUST-1001")
    other = world.post("neighbour@example.com")
    event = note(other, f"Left with {EMAIL} (CUST-1001) for neighbour@example.com")
    body = {"address": "neighbour@example.com", "reason": "opt_out", "note": f"Said {PHONE}"}
    assert world.call("suppressions", body).status_code == 201
    instance = Instance.current()
    instance.allowed_recipients.append(EMAIL)
    accounts.change_settings(instance, by=BY)
    seal_waiting()
    said = command("privacy", "erase", "CUST-1001", "--reason", "Asked")[1]
    assert read_ciphertext(event) == b"Left with [erased] ([erased]) for neighbour@example.com"
    assert AuditEvent.objects.get(action="note.blanked", object_id=other).detail == {"event": str(event)}
    assert describe(list(Suppression.objects.all()))[0]["note"] == "Said [erased]"
    assert [mark for mark in (EMAIL, PHONE, "cust-1001") if mark in everything_readable()] == []
    assert "The allow-list in the settings" in said
    assert_intact()


def test_a_short_id_is_not_searched_for_and_the_result_says_so(world, command):
    world.post(recipient_id="12")
    event = note(world.post("other@example.com"), f"Rang 12 times, as {EMAIL} asked")
    said = command("privacy", "erase", "12", "--reason", "Asked")[1]
    assert read_ciphertext(event) == b"Rang 12 times, as [erased] asked"
    assert "Mentions of the id, which could be another word or number" in said


def test_a_held_mention_is_blanked_by_a_second_erasure_when_the_id_can_no_longer_be_read(world, command):
    world.post(phone=PHONE, recipient_id="CUST-1001")
    other = world.post("neighbour@example.com", recipient_id="CUST-2002")
    event = note(other, "CUST-1001 rang from 202-555-0100")
    hold = holds.place("recipient", "CUST-2002", reason="Dispute", by=BY)
    assert "on something held: 1" in command("privacy", "erase", "CUST-1001", "--reason", "Asked")[1]
    assert b"CUST-1001" in read_ciphertext(event)
    holds.release(hold.id, reason="Over", by=BY)
    assert "something held" not in command("privacy", "erase", "CUST-1001", "--reason", "Asked")[1]
    assert read_ciphertext(event) == b"[erased] rang from [erased]"
