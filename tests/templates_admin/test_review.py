import pytest

from notifications.content.models import Revision, Signature
from notifications.core.encryption.records import decrypt_records
from notifications.ledger.models import Notice
from templates_admin import console
from tests.content.documents import submitted
from tests.templates_admin.pages import form_values, select, submit

WAITING = "/templates/payout-hold/4/"


def signatures():
    return Signature.objects.filter(revision__number__gte=4)


def last_contents():
    notice = Notice.objects.latest("created_at")
    return decrypt_records([notice.id], contents=True)[notice.id].contents


def verify(client, address):
    client.post("/my-addresses/", {"address": address})
    return client.post("/my-addresses/", {"code": last_contents()["data"]["code"]}, follow=True)


def test_each_approval_needs_the_password_again(world, approver):
    password = world.credentials["users"]["approver"]["password"]
    asked = submit(approver, f"{WAITING}approve/")
    assert "This signs <strong>Payout hold, revision 4" in asked.text
    approver.post("/accounts/reauthenticate/", {**form_values(asked), "password": "wrong"}, follow=True)
    assert not signatures()
    approver.post("/accounts/reauthenticate/", {**form_values(asked), "password": password}, follow=True)
    [signature] = signatures()
    assert (signature.name, signature.meaning) == ("Demo approver", "approved")
    assert signature.revision_hash == signature.revision.hash

    submitted(world, key="payout-hold")
    submit(approver, "/templates/payout-hold/5/approve/")
    assert "Nothing was signed" in approver.get("/templates/payout-hold/5/approve/finish/", follow=True).text
    assert signatures().count() == 1


@pytest.mark.parametrize(
    ("action", "meaning"), [("request-changes", "changes_requested"), ("reject", "rejected")]
)
def test_an_objection_needs_a_comment_and_leaves_the_inbox(approver, action, meaning):
    assert "Mentions mediation" in approver.get("/approvals/").text
    assert "Tell the author why" in submit(approver, f"{WAITING}{action}/").text
    assert "&lt;b&gt;No" in submit(approver, f"{WAITING}{action}/", comment="<b>No").text
    assert signatures().get().meaning == meaning
    assert "Nothing waits" in approver.get("/approvals/").text


def test_a_revision_is_compared_with_the_released_one_or_any_other(approver):
    assert any("independent mediator" in added.text for added in select(approver.get(WAITING), "ins"))
    assert "<del>14</del><ins>30</ins>" in approver.get(WAITING, {"against": 2}).text
    first = approver.get("/templates/payout-hold/1/?view=source").text
    assert '<div class="diff" dir="auto">&lt;!doctype html&gt;' in first and "<ins>" not in first
    assert "https://example.com/appeals</code>" in approver.get(WAITING, {"against": 1}).text
    assert (
        "Changes from revision 3"
        in approver.get(WAITING, {"against": "x", "zone": "Mars", "sample": "?"}).text
    )


def test_a_test_goes_only_to_ones_own_verified_address(world, approver):
    approver.post("/my-addresses/", {"address": "me@example.com"})
    approver.post(f"{WAITING}test/", {"channel": "email", "sample": "Typical", "locale": "en"})
    assert not Notice.objects.filter(is_test=True)
    assert "The address is verified" in verify(approver, "me@example.com").text
    submit(approver, f"{WAITING}test/", to="other@example.com")
    test = Notice.objects.get(is_test=True)
    assert last_contents()["email"]["to"] == "me@example.com"
    assert last_contents()["email"]["subject"].startswith("TEST: Your payout")
    world.send()
    shown = world.get(test.id)
    assert (shown["is_test"], shown["revision"], world.states(test.id)) == (
        True,
        "payout-hold@4",
        ["accepted"],
    )
    assert ">Test</span>" in world.browser("support").get(f"/notices/{test.id}/").text


def test_a_code_stops_working_after_wrong_guesses_or_in_time(world, approver):
    approver.post("/my-addresses/", {"address": "+1 202 555 0100"})
    code = last_contents()["data"]["code"]
    for _ in range(5):
        assert "not the code" in approver.post("/my-addresses/", {"code": "x"}).text
    assert "no longer works" in approver.post("/my-addresses/", {"code": code}).text
    approver.post("/my-addresses/", {"address": "me@example.com"})
    world.wait(minutes=16)
    assert (
        "no longer works" in approver.post("/my-addresses/", {"code": last_contents()["data"]["code"]}).text
    )


def test_search_offers_no_built_in_template_since_none_has_a_page(approver):
    approver.post("/my-addresses/", {"address": "me@example.com"})
    assert list(console.templates("noticeledger-address-code")) == []
    assert [hit.title for hit in console.templates("code") if hit.kind == "Template"] == ["Login code"]


def test_codes_are_rationed_and_keep_to_the_allow_list(approver):
    assert "allow-list" in approver.post("/my-addresses/", {"address": "+1 202 555 0300"}).text
    replies = [approver.post("/my-addresses/", {"address": "me@example.com"}).status_code for _ in range(6)]
    assert replies == [302] * 5 + [200]


@pytest.mark.parametrize("has_provider", [True, False])
def test_reviewers_are_told_through_the_ledger(world, approver, has_provider):
    author = world.browser("author")
    verify(approver, "approver@example.com")
    verify(author, "author@example.com")
    if not has_provider:
        world.use_providers("")
    submit(author, "/templates/login-code/edit/en/", sms_body="Code {{ code }}")
    submit(author, "/templates/login-code/submit/", summary="Shorter.")
    assert Revision.objects.filter(template__key="login-code").count() == 2
    assert Notice.objects.filter(template__key="noticeledger-review-request").count() == has_provider
    if has_provider:
        assert last_contents()["email"]["to"] == "approver@example.com"
        assert last_contents()["email"]["subject"] == "Login code, revision 2, waits for your review"
        assert last_contents()["email"]["text"].count("/templates/login-code/2/") == 1
        assert "Built in" in approver.get("/templates/noticeledger-review-request/1/").text
        assert world.call("notices", world.request(template="noticeledger-review-request")).status_code == 422
