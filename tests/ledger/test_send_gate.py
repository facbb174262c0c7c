from notifications.jobs.models import StepFailure
from notifications.ledger.sending import recovery_gate


def test_nothing_is_sent_while_no_gate_is_registered(world, monkeypatch):
    monkeypatch.setattr(recovery_gate, "_make_gate", None)
    world.steps_may_fail = True
    notice = world.post()
    world.send()
    assert (world.states(notice), world.sandbox.received()) == (["queued"], [])
    assert StepFailure.objects.get().step == "sending"
