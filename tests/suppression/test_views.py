import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.accounts.models import Person
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import COMMAND_LINE
from notifications.jobs import long_jobs
from notifications.jobs.models import FilePart, LongJob
from notifications.suppression import manual, selectors
from notifications.suppression.imports import reader
from notifications.suppression.models import Suppression
from notifications.suppression.views import imports, lifts
from tests.forms.support import PageForm
from tests.long_jobs import run_long_jobs

WHY = {"reason": "They asked"}


@pytest.fixture
def operator(world):
    return world.browser("operator")


def add(client, addresses, reason="complaint"):
    return client.post(
        "/suppressions/add/", {"addresses": addresses, "reason": reason, "scope": "all", "note": "<Told>"}
    )


def upload(client, text):
    return client.post("/suppressions/import/", {"file": SimpleUploadedFile("list.csv", text.encode())})


def test_a_pasted_list_is_added_whole_or_not_at_all(operator):
    assert b"Address 2: This is not an email" in add(operator, "a@example.com\nb@").content
    assert not Suppression.objects.exists()
    add(operator, '"Reader, A" <a@example.com>; b@example.com\r\n\r\n+1 202 555 0100')
    assert selectors.matching().count() == 3


def test_an_address_is_found_and_its_history_shown_masked(world, operator):
    add(operator, "reader@example.com")
    operator.post(f"/suppressions/{Suppression.objects.get().id}/lift/", WHY)
    add(operator, "reader@example.com\nother@example.com", "opt_out")
    support = world.browser("support")
    found = support.post("/search/", {"sought": " Reader@Example.com"}, follow=True)
    assert len(found.context["person"].suppressions.items) == 2
    page = support.get(
        f"/suppressions/{found.context['person'].suppressions.items[1][0].id}/"
    ).content.decode()
    assert all(words in page for words in ("&lt;Told&gt;", "They asked", "still suppressed"))
    assert "reader@example.com" not in page


def test_only_those_who_may_can_change_or_export(world, operator):
    add(operator, "a@example.com")
    for path in ("add", "import", "lift", "lift/selected", "lift/addresses", "export"):
        assert world.browser("support").post(f"/suppressions/{path}/").status_code == 403
    response = world.browser("auditor").post("/suppressions/export/?reason=complaint")
    assert b'"a@example.com","email","complaint"' in b"".join(response.streaming_content)
    assert AuditEvent.objects.get(action="suppressions.exported").detail["reason"] == "complaint"


@pytest.mark.parametrize(("limit", "jobs"), [(1000, 0), (1, 1)])
def test_lifting_all_that_match_spares_what_came_after_the_preview(operator, monkeypatch, limit, jobs):
    monkeypatch.setattr(lifts, "MOST_LIFTED_WHILE_WAITING", limit)
    add(operator, "a@example.com\nb@example.com")
    add(operator, "c@example.com", "opt_out")
    preview = operator.get("/suppressions/lift/?reason=complaint")
    assert b"Lift 2 suppressions?" in preview.content
    add(operator, "d@example.com")
    operator.post(
        "/suppressions/lift/?reason=complaint", {**WHY, "newest": preview.context["form"]["newest"].value()}
    )
    run_long_jobs()
    assert sorted(a for _, a in selectors.with_addresses(selectors.matching())) == [
        "c@example.com",
        "d@example.com",
    ]
    assert LongJob.objects.filter(status="finished").count() == jobs


def test_a_lift_and_an_import_stop_when_their_starter_loses_the_permission(operator, monkeypatch):
    monkeypatch.setattr(lifts, "MOST_LIFTED_WHILE_WAITING", 0)
    add(operator, "a@example.com")
    upload(operator, "address,code,error\nb@example.com,550,")
    run_long_jobs()
    operator.post(LongJob.objects.get().next_url)
    operator.post("/suppressions/lift/", {**WHY, "newest": Suppression.objects.get().id})
    Person.objects.update(roles=["support"])
    run_long_jobs()
    assert [address for _, address in selectors.with_addresses(selectors.matching())] == ["a@example.com"]
    assert LongJob.objects.filter(status="failed", summary__contains="permission").count() == 2


def test_a_check_counts_an_address_once_however_far_apart_its_rows_are(operator, monkeypatch):
    monkeypatch.setattr(reader, "BATCH", 1)
    monkeypatch.setattr(long_jobs, "LONGEST_SLICE_SECONDS", 0)
    upload(operator, "address,code,error\na@example.com,550,\nb@example.com,550,\nA@example.com,550,")
    run_long_jobs()
    assert LongJob.objects.get().tally == {"To suppress": 2, "Already suppressed": 1}


def test_a_list_of_addresses_is_lifted_only_as_previewed(operator):
    add(operator, "a@example.com\nb@example.com")
    form = {"addresses": "a@example.com", "note": "Asked"}
    form["previewed"] = (
        operator.post("/suppressions/lift/addresses/", form).context["form"]["previewed"].value()
    )
    changed = operator.post("/suppressions/lift/addresses/", {**form, "addresses": "b@example.com"})
    assert (changed.status_code, selectors.matching().count()) == (200, 2)
    operator.post("/suppressions/lift/addresses/", form)
    assert [address for _, address in selectors.with_addresses(selectors.matching())] == ["b@example.com"]


def test_an_import_is_checked_first_and_survives_a_restart_at_every_step(world, operator, monkeypatch):
    monkeypatch.setattr(reader, "BATCH", 2)
    monkeypatch.setattr(imports, "PAGE_SIZE", 2)
    monkeypatch.setattr(long_jobs, "LONGEST_SLICE_SECONDS", -1)
    rows = "".join(f"r{n}@example.com,{'552,Mailbox full' if n % 3 == 0 else '550,'}\n" for n in range(2, 9))
    upload(operator, f"address,code,error\n{rows}")
    run_long_jobs()
    report = LongJob.objects.get().next_url
    assert not Suppression.objects.exists() and not FilePart.objects.filter(name="file").exists()
    page = operator.get(report, {"only": "added", "skip": 2})
    assert [line[0].row for line in page.context["explained"]] == [5, 7]
    assert b"r5@example.com" not in page.content
    assert b'"3","r3@example.com","mailbox_full"' in b"".join(
        operator.post(f"{report}download/").streaming_content
    )
    assert operator.post(report).status_code == 302
    assert "already been started" in operator.post(report).text
    run_long_jobs()
    job = LongJob.objects.latest("id")
    assert job.tally == {"Suppressed": 5, "Skipped": 2}
    assert sorted(selectors.matching(import_id=job.id).values_list("import_row", flat=True)) == [
        2,
        4,
        5,
        7,
        8,
    ]


def test_a_file_that_cannot_be_read_says_why(operator):
    assert b"no column of addresses" in upload(operator, "a,b\n1,2").content
    assert b"Give the reason" in upload(operator, "a@example.com").content
    upload(operator, "address,code,error\n" + "a@example.com,550,\n" * 300 + 'a@example.com,550,"cut')
    run_long_jobs()
    assert "Line 302 opens a quotation" in LongJob.objects.get(status="failed").summary


def test_a_colleague_reads_an_imports_report_and_is_sent_to_no_page_of_the_starter(world, operator):
    upload(operator, "address,code,error\na@example.com,550,")
    run_long_jobs()
    check = LongJob.objects.get().next_url
    Person.objects.filter(pk=world.person("support").pk).update(roles=["operator"])
    colleague = world.browser("support")
    operator.post(check)
    page = colleague.get(check).text
    assert "Demo operator is importing this file." in page and "See how far it is" not in page
    run_long_jobs()
    result = LongJob.objects.latest("id").next_url
    assert f'href="{result}"' in colleague.get(check).text
    assert "Suppressed: 1" in colleague.get(result).text
    assert b"a@example.com" in colleague.post(f"{result}download/").getvalue()
    assert world.browser("author").get(result).status_code == 403


def test_a_large_lift_shows_its_count_and_says_so_if_nothing_was_left(operator):
    add(operator, "\n".join(f"r{n}@example.com" for n in range(1001)))
    preview = operator.get("/suppressions/lift/")
    assert "Lift 1,001 suppressions?" in preview.text and ">1,001</td>" in preview.text
    PageForm(operator, preview, "Lift").submit(WHY)
    manual.lift_grounds(selectors.active(), note="Meanwhile", by=COMMAND_LINE)
    run_long_jobs()
    assert LongJob.objects.get().summary == manual.NOTHING_LIFTED


@pytest.mark.parametrize("query", ["reason=unheard-of", "state=lifted"])
def test_filters_that_match_no_active_suppression_lift_none(operator, query):
    add(operator, "a@example.com")
    page = operator.post(f"/suppressions/lift/?{query}", {**WHY, "newest": Suppression.objects.get().id})
    assert "Nothing was lifted" in page.text and selectors.active().exists()
