"""Every ground is kept, so that lifting or undoing one leaves the others."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client

from notifications.core import clock
from notifications.jobs.models import LongJob
from notifications.providers.base import Preference
from notifications.suppression import manual, selectors
from notifications.suppression.models import Suppression
from notifications.suppression.views import lifts
from tests.long_jobs import run_long_jobs
from tests.reconcile.inbox.support import Line
from tests.reconcile.inbox.test_opt_outs import honour
from tests.world import EMAIL

A, B, C, D = (f"+1202555010{n}" for n in range(1, 5))
WHY = {"reason": "The wrong file"}


@pytest.fixture
def operator(world):
    return world.browser("operator")


def bring(operator, *addresses, reason="opt_out"):
    file = SimpleUploadedFile("list.csv", "\n".join(addresses).encode())
    operator.post("/suppressions/import/", {"file": file, "reason": reason})
    run_long_jobs()
    report = LongJob.objects.latest("id").next_url
    assert ">Import</button>" in operator.get(report).text
    operator.post(report)
    run_long_jobs()
    return LongJob.objects.latest("id").id


def confirm(operator, path, **more):
    """Open the page, and give back the means to submit it."""
    page = operator.get(path)
    form = {**WHY, "newest": page.context["form"]["newest"].value(), **more}
    return page.text, lambda: operator.post(path, form, follow=True).text


def undo(operator, import_id):
    said = confirm(operator, f"/suppressions/lift/?import_id={import_id.hex}&state=all")[1]()
    run_long_jobs()
    return said


def add(world, address, reason="opt_out", note="By phone"):
    return world.call("suppressions", {"address": address, "reason": reason, "note": note})


def text(word, number, **ago):
    return honour(word, number, clock.now() - timedelta(**ago))


def blocked(world, *numbers):
    return [number for number in numbers if world.status(world.post(None, number)) == "suppressed"]


@pytest.mark.parametrize("limit", [1000, 1])
def test_undoing_an_import_undoes_only_the_import(world, operator, monkeypatch, limit):
    monkeypatch.setattr(lifts, "MOST_LIFTED_WHILE_WAITING", limit)
    first = bring(operator, A, B, C, D)
    text("STOP", A)
    second = bring(operator, B)
    assert add(world, C).status_code == 200
    assert len(world.api.get("/api/v1/suppressions").json()["items"]) == 4
    preview, _ = confirm(operator, f"/suppressions/lift/?import_id={first}")
    assert "Lift 4 suppressions?" in preview and "3 of these addresses will stay suppressed" in preview
    undo(operator, first)
    assert blocked(world, A, B, C, D) == [A, B, C]
    history = world.call("suppressions/search", {"address": A}).json()["items"]
    assert [(item["kind"], item["undone"]) for item in history] == [("text", False), ("import", True)]
    page = operator.get(f"/suppressions/{history[1]['id']}/").text
    assert all(words in page for words in ("texted STOP", "undid the import", "still suppressed"))
    undo(operator, second)
    assert blocked(world, A, B, C, D) == [A, C]


def test_a_corrected_file_adds_its_rows_after_an_undo_but_not_after_a_persons_lift(world, operator, imported):
    wrong = bring(operator, A, B, C)
    world.call("suppressions/lift", {"addresses": [C], "note": "They asked"})
    undo(operator, wrong)
    assert imported(f"{A}\n{C}", "--reason", "opt_out") == {A: "opt_out", C: None}
    assert blocked(world, A, B, C) == [A]


def test_the_same_file_twice_is_listed_once_and_takes_two_undos(world, operator):
    first, second = bring(operator, A, A), bring(operator, A, A)
    assert (selectors.matching().count(), Suppression.objects.count()) == (1, 2)
    assert "1 address is still suppressed" in undo(operator, first)
    assert "still suppressed" not in undo(operator, second)
    assert blocked(world, A) == []


def test_an_undo_from_an_old_page_lifts_nothing_newer(world, operator):
    _, submit = confirm(operator, f"/suppressions/lift/?import_id={bring(operator, A)}")
    submit()
    bring(operator, A)
    assert "Nothing was lifted" in submit()
    assert blocked(world, A) == [A]


def test_rows_ticked_in_an_imports_list_are_undone(world, operator):
    import_id = bring(operator, A, B)
    row = selectors.matching().earliest("import_row")
    confirm(operator, f"/suppressions/lift/selected/?id={row.id}&import_id={import_id}")[1]()
    assert blocked(world, A, B) == [B]
    bring(operator, A)
    assert blocked(world, A) == [A]


def test_an_import_is_undone_by_api_and_by_command(world, operator, imported, command):
    imported(f"{A}\n{B}", "--reason", "opt_out")
    [import_id] = re.findall(r"suppressions undo (\S+)", command.errors.getvalue())
    second = bring(operator, B, C)
    assert "Lifted: 2. 1 address is still" in command("undo", import_id, "--note", "Wrong")
    with pytest.raises(CommandError, match="nothing was lifted"):
        command("undo", import_id, "--note", "Again")
    body = {"import_id": str(second), "note": "Wrong"}
    assert world.call("suppressions/lift", {**body, "addresses": [B]}).status_code == 422
    assert len(world.call("suppressions/lift", body).json()["lifted"]) == 2
    assert imported(A, "--reason", "opt_out") == {A: "opt_out"}


def listed(world):
    return [item["id"] for item in world.api.get("/api/v1/suppressions").json()["items"] if item["import_id"]]


@pytest.mark.parametrize("way", ["ticks", "ids", "pages", "file"])
def test_lifting_all_of_an_imports_rows_undoes_it(
    world, operator, imported, command, tmp_path, monkeypatch, way
):
    monkeypatch.setattr(manual, "PAGE_SIZE", 2 if way == "pages" else 50)
    text("STOP", D)
    imported(f"{A}\n{B}\n{C}\n{D}", "--reason", "opt_out")
    text("STOP", A)
    ids = listed(world)
    if way == "ticks":
        preview, submit = confirm(operator, "/suppressions/lift/selected/?id=" + "&id=".join(ids))
        assert "This undoes what the import added" in preview and "1 address is still" in submit()
    elif way == "file":
        lift = ("lift", "--file", tmp_path / "export.csv", "--note", "Wrong")
        assert "2 addresses are still" in command(*lift)
        with pytest.raises(CommandError, match="nothing was lifted"):
            command(*lift)
    else:
        for page in (ids[:2], ids[2:]) if way == "pages" else (ids,):
            world.call("suppressions/lift", {"ids": page, "note": "Wrong"})
    assert blocked(world, A, B, C, D) == [A, D]
    imported(f"{B}\n{C}", "--reason", "opt_out")
    assert blocked(world, B, C) == [B, C]


@pytest.mark.parametrize("page_size", [2, 50])
def test_lifting_some_of_an_imports_rows_is_no_undo(
    world, imported, command, tmp_path, monkeypatch, page_size
):
    monkeypatch.setattr(manual, "PAGE_SIZE", page_size)
    everyone = f"{A}\n{B}\n{C}\n{D}"
    imported(everyone, "--reason", "opt_out")
    ids = listed(world)
    world.call("suppressions/lift", {"ids": [ids[0], ids[2]], "note": "They asked"})
    world.call(f"suppressions/{ids[1]}/lift", {"note": "They asked"})
    world.call("suppressions/lift", {"ids": [ids[3]], "note": "They asked"})
    imported(everyone, "--reason", "opt_out")
    text("STOP", A)
    (asked := tmp_path / "asked.csv").write_text(f"{A}\n{B}")
    command("lift", "--file", asked, "--note", "They asked")
    assert blocked(world, A, B, C, D) == []


def test_a_stop_in_whole_seconds_is_not_overtaken_by_a_start_in_the_same_second(world):
    second = clock.now().replace(microsecond=0) - timedelta(minutes=1)
    honour(Preference.START, A, second + timedelta(milliseconds=300))
    assert (honour("STOP", A, second), blocked(world, A)) == ("honoured", [A])


def test_a_lift_by_id_takes_its_repeats_and_leaves_other_grounds(world):
    first = add(world, A).json()["id"]
    assert add(world, A).json()["id"] == add(world, A, note="By letter").json()["id"] == first
    text("STOP", A, minutes=2)
    text("Please stop", A, minutes=1)
    reply = world.call(f"suppressions/{first}/lift", {"note": "A mistake"}).json()
    assert (len(reply["lifted"]), "1 address is still suppressed" in reply["warning"]) == (2, True)
    assert world.call(f"suppressions/{first}/lift", {"note": "Again"}).status_code == 409
    world.call(f"suppressions/{selectors.matching().get().id}/lift", {"note": "They asked"})
    assert blocked(world, A) == []


def test_a_lift_by_address_or_by_filter_takes_every_ground(world, operator):
    bring(operator, A, B)
    for number in (A, B):
        text("STOP", number)
    world.call("suppressions/lift", {"addresses": [A], "note": "They asked"})
    preview, submit = confirm(operator, "/suppressions/lift/?channel=sms")
    assert "Lift 1 suppression?" in preview and "Lifted 1 suppression." in submit()
    assert blocked(world, A, B) == []


def test_a_stop_that_comes_after_the_page_was_opened_is_not_lifted(world, operator):
    text("STOP", A, minutes=5)
    add(world, A, "invalid_recipient")
    path = f"/suppressions/{Suppression.objects.earliest('id').id}/lift/"
    page, submit = confirm(operator, path, everything="on")
    assert "stays suppressed on these other grounds" in page
    text("STOP", A)
    submit()
    assert list(selectors.active().values_list("kind", flat=True)) == ["text"]


def test_a_late_stop_is_not_overruled_by_the_lift_of_something_else(world, operator):
    bring(operator, A)
    world.call("suppressions/lift", {"addresses": [A], "note": "Not on our list"})
    assert text("STOP", A, hours=1) == "honoured"
    world.call("suppressions/lift", {"addresses": [A], "note": "They asked"})
    assert [text("STOP", A, hours=1), text("STOP", A, minutes=30)] == ["overtaken", "review"]
    assert blocked(world, A) == []


def test_start_lifts_imported_opt_outs_and_leaves_what_was_added_by_hand(world, operator):
    bring(operator, A)
    add(world, B)
    for number in (A, B):
        text("STOP", number)
    assert [text(Preference.START, number) for number in (A, B, C)] == [
        "honoured",
        "still_suppressed",
        "ignored",
    ]
    assert blocked(world, A, B) == [B]


@pytest.mark.parametrize(
    ("reason", "outcome"), [("invalid_recipient", "hard-bounce"), ("complaint", "complaint"), ("opt_out", "")]
)
def test_evidence_about_a_notice_outlasts_an_import(world, operator, settings, reason, outcome):
    settings.PUBLIC_URL = "https://ledger.example.com"
    main = Line(world, "postmark")
    world.release("news", category="optional")
    main.send(template="news")
    import_id = bring(operator, EMAIL, reason=reason)
    if outcome:
        world.sandbox.set_outcome(EMAIL, outcome, 0)
        main.deliver(main.webhooks())
    else:
        link = urlsplit(world.sandbox.received()[0].headers["List-Unsubscribe"].strip("<>")).path
        assert "Unsubscribe from" in Client().get(link).text
        Client().post(link)
    undo(operator, import_id)
    assert world.status(main.post(template="news")) == "suppressed"


def test_a_copy_that_follows_the_feed_never_frees_a_suppressed_address(world, operator):
    import_id = bring(operator, A)
    text("STOP", A)
    undo(operator, import_id)
    imported, stop = (str(row.id) for row in Suppression.objects.order_by("id"))
    events = world.api.get("/api/v1/events").json()["items"]
    assert [(event["type"], event["data"]["suppression_id"]) for event in events] == [
        ("suppression.added", imported),
        ("suppression.added", stop),
        ("suppression.lifted", imported),
    ]


def test_a_message_log_is_read_like_live_replies(imported, command):
    rows = [(A, "Please stop"), (B, "Can I stop by?"), ("whatsapp:+5215555550133", "BAJA")]
    log = "From,To,Body,Direction\n" + "".join(f"{number},{D},{body},inbound\n" for number, body in rows)
    assert imported(log) == {A: "opt_out", B: None, "+525555550133": "opt_out"}
    assert "Row 3: for you to read" in command.errors.getvalue()
