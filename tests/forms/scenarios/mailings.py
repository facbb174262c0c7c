import io

from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit.services import COMMAND_LINE
from notifications.mailings import services
from notifications.mailings.models import MailingRow
from notifications.mailings.reports import settling
from notifications.mailings.uploads import command_line
from notifications.mailings.uploads import services as uploads
from tests.forms.support import Scenario, scenario
from tests.long_jobs import run_long_jobs
from tests.mailings.support import checked, seller, table

WHY = {"reason": "Checking the list"}
SELLERS = table(seller(1), seller(2, "nobody"))


def sellers():
    return {"file": SimpleUploadedFile("sellers.csv", SELLERS)}


def from_the_command_line():
    request = command_line.FileRequest(
        io.BytesIO(SELLERS), "sellers.csv", command_line.ColumnOptions(), template_key="terms-change"
    )
    return command_line.prepare(request, name="Terms", by=COMMAND_LINE)


def prepared(world):
    upload = from_the_command_line()
    uploads.set_preparer(upload.id, by=world.person("author"))
    return upload


def running(world):
    upload = prepared(world)
    uploads.confirm(upload.id, seen_digest=upload.digest, by=world.person("approver"))
    return upload.mailing_id


@scenario("new-mailing")
def new(world):
    fields = {"name": "Terms", "template": "terms-change", **sellers()}
    return Scenario("author", "/mailings/new/", "Upload", fields, never_stale="It adds a mailing.")


@scenario("add-mailing-file")
def add_file(world):
    return Scenario("author", f"/mailings/{prepared(world).mailing_id}/add/", "Upload", sellers())


@scenario("match-mailing-file")
def match(world):
    template, author = Template.objects.get(key="terms-change"), world.person("author")
    upload = uploads.create_with_file(
        "Terms", template, io.BytesIO(SELLERS), "sellers.csv", pace=None, by=author
    )
    run_long_jobs()
    return Scenario("author", f"/mailings/files/{upload.id}/match/", "Check the rows")


@scenario("choose-for-mailing-file")
def choose(world):
    upload = checked(world, table(seller(1), seller(1, "other@example.com")))
    page = f"/mailings/files/{upload.id}/choices/"
    return Scenario("author", page, "Check the rows again", {"several_rows": "each"})


@scenario("take-on-mailing-file")
def set_preparer(world):
    return Scenario("author", f"/mailings/files/{from_the_command_line().id}/", "Put my name to it")


@scenario("discard-mailing-file")
def discard(world):
    return Scenario("author", f"/mailings/files/{prepared(world).id}/discard/", "Discard")


@scenario("confirm-mailing-file")
def confirm(world):
    return Scenario("approver", f"/mailings/files/{prepared(world).id}/confirm/", "Confirm and send")


@scenario("pause-mailing")
def pause(world):
    return Scenario("operator", f"/mailings/{running(world)}/pause/", "Pause", WHY)


@scenario("resume-mailing")
def resume(world):
    mailing_id = running(world)
    services.pause(mailing_id, **WHY, by=COMMAND_LINE)

    def pause_again():
        services.resume(mailing_id, **WHY, by=COMMAND_LINE)
        services.pause(mailing_id, **WHY, by=COMMAND_LINE)

    return Scenario("operator", f"/mailings/{mailing_id}/resume/", "Resume", WHY, change=pause_again)


@scenario("cancel-mailing")
def cancel(world):
    return Scenario("operator", f"/mailings/{running(world)}/cancel/", "Cancel the mailing", WHY)


@scenario("pace-mailing")
def pace(world):
    return Scenario("operator", f"/mailings/{running(world)}/pace/", "Change the pace", {"pace": "60"})


@scenario("mailing-pack")
def pack(world):
    return Scenario("operator", f"/mailings/{running(world)}/report/", "Download the signed report")


@scenario("mailing-unreached")
def unreached(world):
    return Scenario("operator", f"/mailings/{running(world)}/", "Export those not reached")


@scenario("settle-mailing-row")
def settle(world):
    mailing_id = running(world)
    row_id = MailingRow.objects.get(standing="rejected").id

    def drop():
        settling.settle(mailing_id, row_id, "not_needed", **WHY, by=COMMAND_LINE)

    fields = {"way": "letter", "on": clock.now().date().isoformat(), **WHY}
    return Scenario("operator", f"/mailings/rows/{row_id}/settle/", "Settle", fields, change=drop)


@scenario("follow-up-mailing")
def follow_up(world):
    fields = {"file": SimpleUploadedFile("list.csv", b"row_id,letter_date\n1,\n"), **WHY}
    page = f"/mailings/{running(world)}/follow-up/"
    return Scenario(
        "operator", page, "Send and record", fields, never_stale="Its job checks each row afresh."
    )
