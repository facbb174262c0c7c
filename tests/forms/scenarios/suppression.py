import io

from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.core.audit.services import COMMAND_LINE
from notifications.suppression import manual, rules
from notifications.suppression.imports import jobs
from tests.forms.support import Scenario, scenario
from tests.long_jobs import run_long_jobs

WHY = {"reason": "They asked"}
A, B = "a@example.com", "b@example.com"
BOUNCES = b"address,code,error\na@example.com,550,"


def suppress(*addresses):
    added = manual.add([manual.AddRequest(each, "complaint", "Told") for each in addresses], by=COMMAND_LINE)
    return [each.id for each in added]


def report(world):
    job = jobs.start_check(io.BytesIO(BOUNCES), name="list.csv", reason="", by=world.person("operator"))
    run_long_jobs()
    return f"/suppressions/import/{job.id}/"


def proposal(world):
    return (
        f"/suppression-rules/{rules.propose(['opt_out'], note='Fewer', by=world.person('operator')).version}"
    )


@scenario("add-suppressions")
def add(world):
    fields = {"addresses": A, "reason": "complaint", "scope": "all", "note": "Told"}
    return Scenario("operator", "/suppressions/add/", "Suppress", fields, never_stale="It adds a ground.")


@scenario("export-suppressions")
def export(world):
    suppress(A)
    return Scenario("operator", "/suppressions/", "Export CSV")


@scenario("reveal-suppression")
def reveal(world):
    return Scenario("operator", f"/suppressions/{suppress(A)[0]}/", "Reveal address")


@scenario("lift-suppression")
def lift_one(world):
    return Scenario("operator", f"/suppressions/{suppress(A)[0]}/lift/", "Lift suppression", WHY)


@scenario("lift-selected")
def lift_selected(world):
    return Scenario("operator", f"/suppressions/lift/selected/?id={suppress(A)[0]}", "Lift", WHY)


@scenario("lift-matching")
def lift_matching(world):
    suppress(A, B)

    def lift_one_of_them():
        manual.lift(addresses=[A], note="Asked", by=COMMAND_LINE)

    return Scenario("operator", "/suppressions/lift/?reason=complaint", "Lift", WHY, change=lift_one_of_them)


@scenario("lift-addresses")
def lift_addresses(world):
    suppress(A)
    fields = {"addresses": f"{A}\n{B}", "note": "They asked"}
    page = "/suppressions/lift/addresses/"
    return Scenario("operator", page, "Lift", fields, first=("Preview",), change=lambda: suppress(B))


@scenario("import-suppressions")
def upload(world):
    fields = {"file": SimpleUploadedFile("list.csv", BOUNCES)}
    return Scenario(
        "operator", "/suppressions/import/", "Check the file", fields, never_stale="It is a dry run."
    )


@scenario("suppression-report")
def start_import(world):
    return Scenario("operator", report(world), "Import")


@scenario("download-suppression-report")
def download_report(world):
    return Scenario("operator", report(world), "Download this report")


@scenario("propose-suppression-rules")
def propose(world):
    return Scenario(
        "operator", "/suppression-rules/propose/", "Propose", {"reasons": ["opt_out"], "note": "Fewer"}
    )


@scenario("approve-suppression-rules")
def approve(world):
    return Scenario("approver", f"{proposal(world)}/approve/", "Approve", WHY)


@scenario("reject-suppression-rules")
def reject(world):
    return Scenario("approver", f"{proposal(world)}/reject/", "Reject", WHY)


@scenario("withdraw-suppression-rules")
def withdraw(world):
    return Scenario("operator", f"{proposal(world)}/withdraw/", "Withdraw", WHY)
