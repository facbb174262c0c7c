"""After a record purge: what the notice's address says, what links to it, and what is left of people's reasons."""

from uuid import uuid4

from notifications.content.models import Template
from notifications.core.audit.history import History
from notifications.core.audit.services import COMMAND_LINE
from notifications.evidence import retention, tasks
from notifications.evidence.models import PurgeBatch
from notifications.ledger.models import Notice
from notifications.suppression.models import Suppression
from tests.evidence.support import everything_readable
from tests.world import EMAIL


def purge(world, days):
    world.wait(days=days)
    tasks.purge()


def test_its_address_says_that_it_was_purged_and_under_which_period(sealed, tamper):
    sealed.release("fees")
    own = sealed.post(template="fees")
    sealed.work(3, seconds=10)
    retention.set_period(None, None, 30, by=COMMAND_LINE)
    retention.set_period(Template.objects.get(key="fees"), None, 1, by=COMMAND_LINE)
    purge(sealed, 31)
    retention.set_period(None, None, 99, by=COMMAND_LINE)
    operator = sealed.browser("operator")
    for path in ("", "cancel/"):
        page = operator.get(f"/notices/{sealed.delivered}/{path}")
        assert (
            page.status_code == 410 and "instance&#x27;s record period, which was then 30 days." in page.text
        )
    assert "record period of “fees”, which was then 1 day." in operator.post(f"/notices/{own}/reveal/").text
    assert operator.post("/search/", {"sought": own})["Location"] == f"/notices/{own}/"
    assert sealed.browser("author").get(f"/notices/{own}/").status_code == 403
    answer = sealed.api.get(f"/api/v1/notices/{own}")
    assert answer.status_code == 404 and "was purged on" in answer.text

    # As after a purge by 0.1.0.
    PurgeBatch.objects.all().delete()
    assert "Which period that was is not on record" in operator.get(f"/notices/{own}/").text

    for table, column in (("notice", "id"), ("attempt", "notice_id"), ("case", "notice_id")):
        tamper(f"DELETE FROM ledger_{table} WHERE {column} = %s", sealed.in_review)
    for other in (sealed.in_review, uuid4(), "ffffffff-ffff-ffff-ffff-ffffffffffff"):
        page = operator.get(f"/notices/{other}/")
        assert page.status_code == 404 and "purged" not in page.text


def test_reasons_stay_without_the_person_and_nothing_links_to_it(sealed, assert_intact):
    first = sealed.post(recipient_id="S-77", reference="PO/9")
    reason = f"S-77 ({EMAIL}, 202 555 0143) withdrew PO/9 on 2026-03-04, ticket 48213377"
    assert sealed.browser("operator").post(f"/notices/{first}/cancel/", {"reason": reason}).status_code == 302
    sealed.wait(days=20)
    second = sealed.post("another@example.com", replaces=str(first))
    retention.set_period(None, None, 30, by=COMMAND_LINE)
    purge(sealed, 11)
    assert not Notice.objects.filter(id=first).exists()
    assert EMAIL not in everything_readable() and "s-77" not in everything_readable()
    assert_intact()

    auditor = sealed.browser("auditor")
    suppression = Suppression.objects.get(notice_id=sealed.bounced)
    for path in (f"/notices/{second}/", f"/suppressions/{suppression.id}/", "/audit/"):
        page = auditor.get(path).text
        assert (
            "purged" in page and f"/notices/{first}" not in page and f"/notices/{sealed.bounced}" not in page
        )
    history = auditor.get(History("notice", str(first)).url()).text
    assert "[purged] ([purged], [purged]) withdrew [purged] on 2026-03-04, ticket 48213377" in history
    assert "purged the records of old notices" in history
