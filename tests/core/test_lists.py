"""The filters of the shorter lists, and what every table and time on a page has in common."""

import re
from datetime import timedelta

from notifications.accounts import api_keys
from notifications.accounts.models import ApiKey
from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.core.ids import new_id
from notifications.mailings.models import Mailing
from reconcile.alerts.models import Alert
from tests.mailings import support as mailings


def listed(browser, url):
    page = browser.get(url)
    assert page.status_code == 200
    return re.findall(r'<th [^>]*scope="row"[^>]*>(?:<a [^>]*>)?([^<]*)', page.text)


def test_templates_are_filtered_by_name_key_and_status(world):
    author = world.browser("author")
    author.post("/new-template/", {"name": "Größere Gebühr", "key": "fees"})
    for query in ("name=GRÖSSERE", "name=FEES", "status=draft", "status=unreleased"):
        assert listed(author, f"/templates/?{query}") == ["Größere Gebühr"]
    assert listed(author, "/templates/?status=waiting") == ["Payout hold"]
    assert len(listed(author, "/templates/?status=released")) == 5
    assert "No template matches" in author.get("/templates/?status=retired").text
    assert "There is a problem" in author.get("/templates/?status=other&name=%00").text


def test_mailings_and_their_jobs_are_filtered(world):
    mailings.confirmed(world, mailings.table(mailings.seller(1)))
    Mailing.objects.update(clear_name="Sent in spring")
    mailings.checked(world, mailings.table(mailings.seller(2)))
    author = world.browser("author")
    for query, names in {
        "name=SPRING": ["Sent in spring"],
        "status=sending": ["Sent in spring"],
        "status=to_confirm&template=terms-change": ["Terms"],
        "template=payout-hold": [],
        "until=2020-01-01": [],
    }.items():
        assert listed(author, f"/mailings/?{query}") == names
    assert listed(author, "/jobs/?status=finished&since=2020-01-01")
    assert listed(author, "/jobs/?status=failed") == listed(author, "/jobs/?until=2020-01-01") == []


def test_keys_are_filtered_by_name_scope_and_status(world):
    for name in ("Old", "Leaked"):
        api_keys.issue_key(name=name, scopes=["notices:read"], by=SYSTEM)
    ApiKey.objects.exclude(name="Demo program").update(expires_at=clock.now() - timedelta(days=1))
    ApiKey.objects.filter(name="Leaked").update(revoked_at=clock.now())
    admin = world.browser("admin")
    for query, name in {
        "status=active": "Demo program",
        "status=expired": "Old",
        "status=revoked": "Leaked",
        "scope=notices:send": "Demo program",
        "name=leak": "Leaked",
    }.items():
        assert listed(admin, f"/api-keys/?{query}") == [name]


def test_a_filter_on_alerts_hides_none_that_is_raised(world):
    now, operator = clock.now(), world.browser("operator")
    for kind, cleared_at in (("stuck", now), ("overdue", now), ("silent_webhook", None)):
        Alert.objects.create(id=new_id(now), kind=kind, subject="mail", raised_at=now, cleared_at=cleared_at)
    assert listed(operator, "/alerts/?kind=overdue") == ["Notices are a day behind"]
    page = operator.get("/alerts/?until=2020-01-01").text
    assert "No cleared alert matches" in page and "is silent" in page
