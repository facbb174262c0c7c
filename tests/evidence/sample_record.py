"""An instance with rows in every table of the record, made by the product's own services."""

import io
from datetime import timedelta

from notifications.content.models import Comment, Template
from notifications.content.services import approvals, releases, templates
from notifications.core import clock
from notifications.core.audit.services import COMMAND_LINE
from notifications.evidence import retention
from notifications.evidence.seals import chain
from notifications.evidence.verification import verifier
from notifications.ledger import actions
from notifications.ledger.routing import pauses
from notifications.mailings import enqueue
from notifications.mailings import services as mailings_services
from notifications.mailings.reports import follow_up
from notifications.recipients import erasure, holds
from notifications.recipients.coverage import Coverage
from notifications.suppression import rules
from notifications.suppression import services as suppressions
from notifications.suppression.models import Suppression
from reconcile.recovery import detection
from reconcile.recovery import services as recovery_services
from tests import attaching
from tests.evidence.support import note_something
from tests.long_jobs import run_long_jobs
from tests.mailings.support import confirmed, seller, send_all, suppress, table
from tests.templates_admin.library import approve_all, move_office
from tests.world import EMAIL, PHONE


def _past(world, by):
    """A recovery that has ended, and a purged notice."""
    recovery_services.declare(clock.now() - timedelta(seconds=1), by=COMMAND_LINE)
    recovery_services.resume(detection.latest(), watch_hours=0, reason="Checked", by=by)
    world.release("short-lived")
    world.post(template="short-lived")
    world.work(1, seconds=60)
    retention.set_period(Template.objects.get(key="short-lived"), 1, 1, by=by)
    world.wait(days=2)
    retention.purge_now()


def _templates(world):
    approver = world.person("approver")
    approve_all(world, move_office(world))
    withdrawn = world.release("fees")
    approvals.add_comment(withdrawn, "Too dear", by=approver)
    # As version 0.1.0 stored one.
    Comment.objects.create(revision=withdrawn, name=approver.name, text="Too long", at=clock.now())
    releases.mark_withdrawn(withdrawn, reason="Wrong fee", by=approver)
    releases.retire(world.release("old").template, reason="Unused", by=approver)
    later = world.release("rates", body="Rates rise, {{ name }}")
    world.release("rates")
    releases.schedule(later, clock.now() + timedelta(days=9), by=approver)
    templates.rename(later.template, "Interest rates", by=approver)


def _notices(world, by):
    attaching.release(world, attaching.TERMS)
    world.release("terms", category="legal", poll_after=["2s"])
    delivered = world.post(
        EMAIL, PHONE, attachments=attaching.given(attaching.STATEMENT), reference="order-1"
    )
    closed, _ = (world.post(f"hard-bounce+{n}@example.com", template="terms") for n in range(2))
    world.post("erased@example.com")
    world.work(3, seconds=10)
    actions.close([world.open_cases(closed)[0].id], note="They have left", by=by)
    actions.send_copies({delivered: "email"}, note="They asked", by=by)
    actions.cancel([world.post(send_at=world.later(days=1))], by=by, note="Not needed")
    world.post(send_at=world.later(days=3))
    world.post("no-receipt@example.com")
    world.send()


def _mailings(world, by):
    suppress(world, "seller-3@example.com")
    rows = seller(1), seller(2, "none"), seller(3), seller(4, day="soon")
    mailing = confirmed(world, table(*rows))
    send_all(world)
    confirmed(world, table(seller(1), seller(4)), mailing)
    send_all(world)
    letter = f"row_id,letter_date\n{mailing.files[0].rows.get(number=3).id},{clock.now().date()}"
    file, operator = io.BytesIO(letter.encode()), world.person("operator")
    follow_up.start(mailing, file, reason="Post room", date_order="", by=operator)
    run_long_jobs()
    mailings_services.cancel(confirmed(world, table(seller(8))).id, reason="Not needed", by=by)
    send_all(world)
    paused = confirmed(world, table(seller(5), seller(6), seller(7, "erased@example.com")), pace=1)
    enqueue.advance_mailings()
    mailings_services.pause(paused.id, reason="Wait", by=by)


def _decisions(world, by):
    suppressions.lift([Suppression.objects.order_by("id")[0].id], note="They wrote", by=by)
    proposal = rules.propose(["opt_out", "complaint"], note="Fewer", by=world.person("operator"))
    rules.decide(proposal.version, approve=True, note="Agreed", by=world.person("approver"))
    template = Template.objects.get(key="terms")
    pauses.pause(template, reason="Doubt", by=by)
    pauses.resume(template, reason="Cleared", by=by)
    pauses.pause(template, reason="New doubt", by=by)
    holds.release(holds.place("everything", "", reason="Audit", by=by).id, reason="Over", by=by)
    holds.place("template", "fees", reason="Dispute", by=by)
    erasure.erase_now(Coverage.of(["erased@example.com"]), reason="Their letter", by=by)


def furnish(world):
    by = world.person("operator").actor
    _past(world, by)
    _templates(world)
    for step in (_notices, _mailings, _decisions):
        step(world, by)
    verifier.verify_now([], by=by, on_problem=id, on_step=id)
    chain.seal_now()
    # So that something waits for a seal.
    note_something()
