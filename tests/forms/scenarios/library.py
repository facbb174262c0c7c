from functools import partial

from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.content.models import Template
from notifications.content.services import releases
from notifications.content.translations.working_copies import WorkingCopy
from templates_admin.translations import exporting
from tests.content.documents import approve
from tests.forms.scenarios.templates_admin import PAYOUT, TERMS, payout, save_subject
from tests.forms.support import Scenario, scenario
from tests.templates_admin.library import approve_all, give_password, house_rule, html_file, move_office

FOOTER = "/shared-wording/legal-footer/edit/"
NEW_CLAUSE = "/shared-wording/new/clause/"
WHY = {"reason": "Policy."}


def change_set(world, **options):
    return f"/approvals/change-sets/{move_office(world, **options).pk}"


@scenario("new-shared")
def new_clause(world):
    return Scenario(
        "author", NEW_CLAUSE, "Submit", {"key": "thanks", "text_en": "Thanks.", "summary": "New."}
    )


@scenario("preview-new-shared")
def preview_new_clause(world):
    return Scenario("author", NEW_CLAUSE, "Preview without submitting", {"text_en": "Thanks."})


@scenario("edit-shared")
def edit_clause(world):
    return Scenario("author", FOOTER, "Submit for approval", {"text_en": "Mine.", "summary": "Shorter."})


@scenario("preview-shared")
def preview_clause(world):
    return Scenario("author", FOOTER, "Preview without submitting", {"text_en": "Mine."})


@scenario("approve-change-set")
def approve_change_set(world):
    page, then = f"{change_set(world)}/approve/", partial(give_password, world)
    return Scenario("approver", page, "Approve and release", {"comment": "Fine."}, then=then)


@scenario("return-change-set")
def return_change_set(world):
    return Scenario(
        "approver", f"{change_set(world)}/request-changes/", "Request changes", {"comment": "No."}
    )


@scenario("reject-change-set")
def reject_change_set(world):
    return Scenario("approver", f"{change_set(world)}/reject/", "Reject", {"comment": "No."})


@scenario("cancel-change-set")
def cancel_change_set(world):
    return Scenario("author", f"{change_set(world)}/cancel/", "Take it back")


@scenario("confirm-change-set")
def confirm_change_set(world):
    return Scenario("author", f"{change_set(world, pushed=True)}/confirm/", "It is my change")


@scenario("update-change-set")
def update_change_set(world):
    page = f"{change_set(world)}/update/"
    releases.release(approve(world, payout(4)), by=world.person("approver"))
    return Scenario("author", page, "Update it")


@scenario("resubmit-revision")
def resubmit(world):
    approve_all(world, move_office(world))
    return Scenario("author", f"{PAYOUT}/4/resubmit/", "Submit it again")


@scenario("approve-and-release")
def approve_and_release(world):
    page, then = f"{PAYOUT}/4/approve-and-release/", partial(give_password, world)
    return Scenario("approver", page, "Approve and release", {"comment": "Fine."}, then=then)


@scenario("template-tags")
def tags(world):
    return Scenario("author", f"{TERMS}/tags/", "Save the tags", {"tags": "terms"})


@scenario("new-house-rule")
def new_rule(world):
    fields = {"name": "Links", "domains": "example.com", **WHY}
    return Scenario("author", "/house-rules/new/domains/", "Propose", fields, never_stale="It adds a row.")


@scenario("change-house-rule")
def change_rule(world):
    return Scenario(
        "author", f"/house-rules/{house_rule(world).pk}/change/", "Propose", {"phrases": "free", **WHY}
    )


@scenario("end-house-rule")
def end_rule(world):
    return Scenario("author", f"/house-rules/{house_rule(world).pk}/end/", "Propose to end it", WHY)


@scenario("approve-house-rule")
def approve_rule(world):
    return Scenario("approver", f"/house-rules/{house_rule(world, in_force=False).pk}/approve/", "Approve")


@scenario("decline-house-rule")
def decline_rule(world):
    return Scenario(
        "approver", f"/house-rules/{house_rule(world, in_force=False).pk}/decline/", "Turn it down", WHY
    )


@scenario("confirm-translations")
def confirm_translations(world):
    save_subject(world, "Mine")
    pair = WorkingCopy.of(Template.objects.get(key="terms-change")).outdated[0].pair.key
    return Scenario("author", "/translations/templates/terms-change/", "Confirm", {"pair": pair})


@scenario("export-translations")
def export_translations(world):
    return Scenario("author", "/translations/export/", "Download XLIFF", {"language": "French"})


@scenario("import-translations")
def import_translations(world):
    content = exporting.export(["terms-change"], "de")[0].replace(b"kostenlos", b"gratis")
    fields = {"file": SimpleUploadedFile("de.xlf", content)}
    return Scenario("author", "/translations/import/", "Import", fields, never_stale="It judges each unit.")


@scenario("import-template")
def import_template(world):
    return Scenario("author", "/new-template/import/", "Import", {"file": html_file()})
