import pytest

from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from notifications.core.encryption.records import read_ciphertexts
from notifications.evidence import retention, tasks
from notifications.evidence.models import Hold
from notifications.recipients import holds
from notifications.recipients.data_subjects import DataSubject
from notifications.recipients.erasure import erase_now
from tests.evidence.support import count_events, finish_jobs, with_content
from tests.world import EMAIL

BY = audit.COMMAND_LINE


@pytest.mark.parametrize("scope", ["recipient", "notice", "template", "everything"])
def test_a_hold_stops_purge_and_erasure_on_the_record_until_released(sealed, command, scope):
    target = {"recipient": EMAIL.upper(), "notice": sealed.delivered, "template": "security-alert"}.get(
        scope, ""
    )
    sealed.browser("admin").post("/holds/new/", {"scope": scope, "target": target, "reason": "A dispute"})
    retention.set_period(None, 1, 5, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    tasks.purge()
    assert count_events("retention.refused") == 1
    assert (sealed.bounced in with_content()) == (scope in ("template", "everything"))
    assert "legal hold" in command("privacy", "erase", EMAIL, "--reason", "They asked")[1]
    assert count_events("erasure.refused") == 1 and sealed.delivered in with_content()
    sealed.browser("admin").post(f"/holds/{Hold.objects.active().get().pk}/release/", {"reason": "Settled"})
    tasks.purge()
    assert with_content() == {sealed.in_review}


def test_a_hold_placed_after_the_request_stops_the_erasure(sealed):
    sealed.browser("admin").post(f"/privacy/held/{recipient_key(EMAIL).hex}/erase/", {"reason": "They asked"})
    holds.place("recipient", EMAIL, reason="A dispute", by=BY)
    assert "legal hold" in finish_jobs().summary
    assert count_events("erasure.refused") == 1 and sealed.delivered in with_content()


def test_erasure_spares_a_note_on_someone_elses_held_notice(world):
    held, free = world.post(), world.post()
    note = "Their neighbour is named@example.com"
    events = audit.record(BY, [audit.Entry("notice.noted", "notice", key, note=note) for key in (held, free)])
    holds.place("notice", str(held), reason="Dispute", by=BY)
    tally = erase_now(DataSubject.at(["named@example.com"]), reason="Asked", by=BY)
    assert list(read_ciphertexts(events)) == events[:1]
    assert sorted(tally.values()) == [1, 1]
