from uuid import UUID

from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifications.suppression.models import Suppression
from notifications.webhooks import feed
from tests.world import EMAIL, PHONE


def search(browser, text):
    return browser.post("/search/", {"sought": text})


def test_each_kind_of_id_leads_to_its_page(world):
    notice = world.post(
        EMAIL, PHONE, reference="Order-77", recipient_id="seller-9", idempotency_key="only-this"
    )
    other, stuck = world.post("hard-bounce@example.com"), world.post("dropped-first@example.com")
    world.work(4, seconds=10)
    [attempt], [case] = world.get(notice)["attempts"], world.open_cases(stuck)
    suppression = Suppression.objects.get()
    event = next(e for e in feed.follow(None, 100).events if e.line[1] == str(notice))
    browser = world.browser("operator")
    names = (notice, notice.hex.upper(), "only-this", attempt["id"], f'"{attempt["external_id"]}",', event.id)
    pages = {
        **dict.fromkeys(names, f"/notices/{notice}/"),
        case.id: f"/review/{case.id}/",
        suppression.id: f"/suppressions/{suppression.id}/",
        "Payout-Hold": "/templates/payout-hold/",
        "payout-hold@2": "/templates/payout-hold/2/",
    }
    assert {text: search(browser, text).get("Location") for text in pages} == pages
    for text in (" READER@example.com", f"<{EMAIL}>", "+1 202-555-0100", "order-77", "seller-9"):
        url = search(browser, text)["Location"]
        assert UUID(url.removeprefix("/recipients/").removeprefix("/notices/?match=").rstrip("/"))
        page = browser.get(url).text
        assert (str(notice) in page, str(other) in page) == (True, False), text


def test_several_matches_are_listed_and_a_role_finds_only_what_it_may_open(world):
    notice = world.post(idempotency_key="login-code")
    operator, author = world.browser("operator"), world.browser("author")
    assert search(operator, "login-code")["Location"] == "/search/"
    listed = [hit.url for hit in operator.get("/search/").context["hits"]]
    assert sorted(listed) == [f"/notices/{notice}/", "/templates/login-code/"]
    assert search(author, "login-code")["Location"] == "/templates/login-code/"
    for text in (EMAIL, notice):
        assert "Nothing found" in search(author, text).text


def test_an_approver_who_looks_for_proof_is_told_whom_to_ask(world):
    approver = world.browser("approver")
    for page in (
        approver.post("/search/", {"sought": "seller-7"}),
        approver.get(f"/notices/{world.post()}/"),
    ):
        assert f"Ask {world.person('auditor').name} or {world.person('operator').name}" in page.text
        assert f"ask an admin ({world.person('admin').name})" in page.text
    assert "To prove" not in world.browser("auditor").post("/search/", {"sought": "seller-7"}).text


def test_odd_text_finds_nothing_and_stays_text(world):
    browser = world.browser("admin")
    odd = (
        "",
        "a\0b",
        "ü" * 5000,
        "%",
        '""',
        "<b>x</b>",
        "login-code@" + "9" * 30,
        f"evt_{'f' * 32}_1",
        "a@²",
    )
    for text in odd:
        response = search(browser, text)
        assert (response.status_code, "<b>x" in response.text) == (200, False), text


def test_a_search_reads_no_growing_table_whole(world):
    notice, browser = world.post(), world.browser("operator")
    with CaptureQueriesContext(connection) as queries:
        for text in (EMAIL, notice, "anything", f"evt_{notice.hex}_0"):
            search(browser, text)
    growing = ("ledger_", "suppression_suppression", "events_batch", "events_delivery", "inbox_", "vault_")
    with connection.cursor() as cursor:
        cursor.execute("SET enable_seqscan = off")
        for query in (each["sql"] for each in queries if each["sql"].lstrip().startswith("SELECT")):
            cursor.execute(f"EXPLAIN {query}")
            plan = str(cursor.fetchall())
            assert not any(f"Seq Scan on {table}" in plan for table in growing), query
