import httpx
import pytest

from notifications.core.errors import SetupError
from notifications.sandbox.faults import DESCRIPTIONS, NUMBERS, Faults, Plan
from notifications.sandbox.server import run
from notifications.sandbox.store import Received, Store

TOKEN = {"X-Postmark-Server-Token": "token"}


@pytest.fixture
def client(box):
    with httpx.Client(base_url=box.url, trust_env=False) as client:
        yield client


def mail(**fields):
    return {
        "From": "a@example.com",
        "To": "b@example.com",
        "TextBody": "Hi",
        "Metadata": {"reference": "r"},
    } | fields


def test_credentials_and_required_fields_are_checked(box, client):
    assert client.post("/email", json=mail()).status_code == 401
    for body in (mail(To=None), mail(TextBody=""), mail(Metadata=[]), mail(Subject=1), [], None):
        assert client.post("/email", json=body, headers=TOKEN).status_code == 422
    assert client.post("/2010-04-01/Accounts/AC1/Messages.json", auth=("AC2", "x")).status_code == 401
    assert client.post("/2010-04-01/Accounts/AC1/Messages.json", auth=("AC1", "x")).status_code == 400
    assert box.received() == []


def test_the_page_escapes_content_and_counts_copies(client):
    for _ in range(2):
        client.post("/email", json=mail(Subject="<script>alert(1)</script>"), headers=TOKEN)
    page = client.get("/", params={"to": "B@example.com"}).text
    assert "<script>" not in page and "&lt;script&gt;" in page and NUMBERS["opted-out"] in page
    assert "<b>" not in client.get("/", params={"to": '"><b>'}).text
    data = client.get("/messages.json").json()
    assert [message["copies_with_reference"] for message in data["messages"]] == [2, 2]


def test_a_taken_port_is_explained(box):
    with pytest.raises(SetupError, match="another port"):
        run("127.0.0.1", httpx.URL(box.url).port)


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_recipient_names_its_fault(name):
    assert "+12025550150" <= NUMBERS[name] < "+12025550199"
    for to in (f"{name}@example.com", f"Reader+{name.upper()}@example.org", NUMBERS[name]):
        plan = Faults().plan("send", to)
        assert (plan.exchange or plan.index or plan.outcome).name == name


def test_a_throttled_recipient_refuses_each_message_once():
    faults = Faults()
    refused = [bool(faults.plan("send", "throttled@example.com", text).exchange) for text in "abab"]
    assert refused == [True, True, False, False]


def test_a_rule_keeps_to_its_recipient_operation_and_count():
    faults = Faults()
    faults.inject("error-500", "A@example.com", "lookup", 2, None)
    calls = [("send", "a@example.com"), ("lookup", "b@example.com")] + [("lookup", "a@example.com")] * 3
    assert [bool(faults.plan(*call).exchange) for call in calls] == [False, False, True, True, False]
    with pytest.raises(ValueError, match="Choose from"):
        faults.inject("hard-bounce", None, "lookup", 1, None)


def test_the_store_forgets_its_oldest_messages():
    store = Store(capacity=2)
    for name in "aabc":
        store.take(Received("postmark", name, f"{name}@example.com", "Hi", reference=name), Plan())
    assert (list(store.by_id), store.find("a"), store.copies("postmark"), store.total) == (
        ["b", "c"],
        [],
        2,
        4,
    )
