from datetime import timedelta

from notifications.content.models import RenderedSamples, Revision, Template
from notifications.content.services import releases
from notifications.core import clock, sql
from notifications.core.encryption.records import EncryptedBatch
from notifications.core.ids import new_id
from notifications.ledger.revisions.withdrawal import withdraw_revision
from templates_admin.models import OwnAddress
from tests.content.documents import submitted
from tests.forms.support import Scenario, scenario
from tests.templates_admin.pages import submit

# Revision 3 is released, and 4 awaits approval.
PAYOUT = "/templates/payout-hold"
TERMS = "/templates/terms-change"


def payout(number):
    return Revision.objects.get(template__key="payout-hold", number=number)


def save_subject(world, subject):
    submit(world.browser("author"), f"{TERMS}/edit/en/", email_subject=subject)


def schedule_first_revision(world):
    releases.schedule(payout(1), clock.now() + timedelta(days=1), by=world.person("approver"))


def withdraw_alert(world):
    revision = Template.objects.get(key="security-alert").released
    withdraw_revision(revision, reason="Wrong.", by=world.person("approver"))


@scenario("new-template")
def new_template(world):
    return Scenario("author", "/new-template/", "Start writing", {"name": "Fee change"})


@scenario("starter-template")
def starter(world):
    return Scenario("author", "/new-template/starter/", "Submit the template", {"address": "us@example.com"})


@scenario("rename-template")
def rename(world):
    return Scenario("author", f"{TERMS}/rename/", "Rename", {"name": "New terms"})


@scenario("edit-section")
def edit(world):
    return Scenario(
        "author",
        f"{TERMS}/edit/en/",
        "Save draft",
        {"email_subject": "Mine"},
        change=lambda: save_subject(world, "Theirs"),
    )


@scenario("live-preview")
def preview(world):
    return Scenario("author", f"{TERMS}/edit/en/", "Preview without saving", {"email_subject": "Mine"})


@scenario("submit-draft")
def submit_draft(world):
    save_subject(world, "Mine")
    return Scenario("author", f"{TERMS}/submit/", "Submit for approval", {"summary": "Shorter."})


@scenario("discard-draft")
def discard_draft(world):
    save_subject(world, "Mine")
    return Scenario("author", f"{TERMS}/discard/", "Discard the draft")


@scenario("restore-draft-version")
def restore_version(world):
    return Scenario("author", f"{PAYOUT}/history/1/restore/", "Restore it")


@scenario("comment-revision")
def comment(world):
    return Scenario("approver", f"{TERMS}/1/", "Add comment", {"text": "Fine."}, never_stale="It adds a row.")


@scenario("confirm-push")
def confirm_push(world):
    submitted(world)
    return Scenario("author", "/templates/security-alert/2/confirm/", "It is my change")


@scenario("approve-revision")
def approve(world):
    def give_password(browser, page):
        password = world.credentials["users"]["approver"]["password"]
        browser.post(page.wsgi_request.get_full_path(), {"password": password}, follow=True)

    return Scenario("approver", f"{PAYOUT}/4/approve/", "Approve", {"comment": "Fine."}, then=give_password)


@scenario("request-changes")
def request_changes(world):
    return Scenario("approver", f"{PAYOUT}/4/request-changes/", "Request changes", {"comment": "Name them."})


@scenario("reject-revision")
def reject(world):
    return Scenario("approver", f"{PAYOUT}/4/reject/", "Reject", {"comment": "Not agreed."})


@scenario("accept-rendering")
def accept_rendering(world):
    sql.execute("SET session_replication_role = replica")
    RenderedSamples.objects.all().delete()
    sql.execute("RESET session_replication_role")
    return Scenario("approver", f"{TERMS}/1/rendering/", "Accept")


@scenario("release-revision")
def release(world):
    return Scenario(
        "approver", f"{PAYOUT}/2/release/", "Release", change=lambda: schedule_first_revision(world)
    )


@scenario("unschedule-release")
def unschedule(world):
    schedule_first_revision(world)
    return Scenario("approver", f"{PAYOUT}/unschedule/", "Call it off")


@scenario("repair-template")
def repair(world):
    Template.objects.filter(key="payout-hold").update(released=payout(1))
    return Scenario("approver", f"{PAYOUT}/repair/", "Repair")


@scenario("retire-template")
def retire(world):
    return Scenario(
        "approver",
        f"{PAYOUT}/retire/",
        "Retire the template",
        {"reason": "No longer used."},
        change=lambda: schedule_first_revision(world),
    )


@scenario("withdraw-revision")
def withdraw(world):
    return Scenario("approver", f"{TERMS}/1/withdraw/", "Withdraw it now", {"reason": "Wrong date."})


@scenario("reissue")
def reissue(world):
    world.post()
    withdraw_alert(world)
    world.release("security-alert")
    return Scenario("approver", "/templates/security-alert/1/withdrawal/reissue/", "Issue them again")


@scenario("export-recipients")
def export_recipients(world):
    world.post()
    world.send()
    withdraw_alert(world)
    return Scenario("operator", "/templates/security-alert/1/withdrawal/", "Download with addresses")


@scenario("own-addresses")
def send_code(world):
    fields = {"address": "me@example.com"}
    return Scenario(
        "author", "/my-addresses/", "Send a code", fields, never_stale="Each post asks for a code."
    )


@scenario("test-revision")
def send_test(world):
    own = OwnAddress.objects.create(
        id=new_id(clock.now()),
        person=world.person("author"),
        channel="email",
        code_hash=new_id(clock.now()),
        code_expires_at=clock.now(),
        verified=True,
    )
    batch = EncryptedBatch()
    batch.add_record(own.id, {"address": "me@example.com"})
    batch.store()
    return Scenario("author", f"{TERMS}/1/test/", "Send the test", never_stale="Each post sends one test.")
