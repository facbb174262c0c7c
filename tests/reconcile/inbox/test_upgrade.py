"""What 0.1.0 stored and dropped is recovered. Each test puts the rows as that version left them."""

from importlib import import_module
from uuid import uuid4

from notifications.core import clock, sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.services import COMMAND_LINE, SYSTEM
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Source
from notifications.ledger import auto_suppression
from notifications.providers.base import Event, Preference, Report
from notifications.suppression import selectors, services
from notifications.suppression.models import Suppression
from reconcile.inbox import replies, storage
from reconcile.inbox.models import InboundEvent, Keyword, PendingUpgrade
from reconcile.inbox.upgrade import recover_lost_requests
from tests.reconcile.inbox.support import fates
from tests.world import EMAIL

A, B, C = (f"+1202555010{n}" for n in range(1, 4))


def imported(*addresses, channel="sms", reason="opt_out"):
    grounds = [services.Ground(address, channel, reason, services.UNDATED) for address in addresses]
    services.suppress(grounds, by=COMMAND_LINE, import_id=(import_id := uuid4()))
    return list(Suppression.objects.filter(import_id=import_id).values_list("id", flat=True))


def upgrade():
    migration = import_module("notifications.suppression.migrations.0002_every_ground")
    sql.execute(migration.DESCRIBE_EARLIER_ROWS)
    PendingUpgrade.objects.create(name="lost requests")
    for _ in range(2):
        recover_lost_requests()
    return sorted((address, row.kind) for row, address in selectors.with_addresses(selectors.active()))


def test_a_stop_behind_an_import_is_recovered_whether_or_not_that_was_undone(db):
    undone, _ = imported(A, B), imported(C)
    for number in (A, C):
        Keyword.objects.create(recipient_key=recipient_key(number), preference="stop", at=clock.now())
    services.lift(undone, note="The wrong file", by=COMMAND_LINE)
    assert upgrade() == [(A, "text"), (C, "import"), (C, "text")]
    assert set(Suppression.objects.filter(undone=True).values_list("id", flat=True)) == set(undone)


def test_a_stop_that_a_person_lifted_stays_lifted(db):
    Keyword.objects.create(recipient_key=recipient_key(A), preference="stop", at=clock.now())
    services.suppress([services.Ground(A, "sms", "opt_out", clock.now())], by=SYSTEM)
    services.lift([Suppression.objects.get().id], note="They asked", by=COMMAND_LINE)
    assert upgrade() == []


def test_a_complaint_behind_an_import_is_recovered(world, public, line, monkeypatch):
    main = line("postmark")
    main.send()
    imported(EMAIL, channel="email", reason="complaint")
    world.sandbox.set_outcome(EMAIL, "complaint", 0)
    with monkeypatch.context() as patch:
        patch.setattr(auto_suppression, "suppress_where_due", lambda *_: None)
        main.deliver(main.webhooks())
    assert upgrade() == [(EMAIL, "import"), (EMAIL, "notice")]


def test_an_event_is_stored_under_the_keys_of_the_first_release(world):
    event = Event("key", Report(status="received"), preference=Preference.STOP, address=A)
    [key] = storage.store("main", Source.WEBHOOK, [event])
    assert decrypt_records([key])[key].metadata["event"]["wish"] == "stop"
    assert storage.read([key]) == {key: (event, True)}


def test_texts_that_are_still_kept_are_read_again(world, public, line):
    main = line("twilio")
    for number, words in ((A, "Please stop"), (B, "Who is this?")):
        [post] = main.webhooks(world.sandbox.reply(number, words, protocol="twilio"))
        storage.store("main", Source.WEBHOOK, [Event(words, Report(status="received", raw=post.body))])
    InboundEvent.objects.update(fate="ignored", due_at=None)
    mexican = Event("key", Report(status="received"), preference=Preference.STOP, address="+5215555550133")
    new = storage.store("main", Source.WEBHOOK, [mexican])
    InboundEvent.objects.filter(id__in=new).update(fate="honoured", due_at=None)
    assert upgrade() == [(A, "text"), ("+525555550133", "text")]
    assert fates() == ["honoured", "review", "honoured"]
    assert replies.decrypt(replies.waiting())[0].event.text == "Who is this?"
