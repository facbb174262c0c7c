import html
import re

from notifications.core.audit.models import AuditEvent
from notifications.ledger.demo import write_history
from notifications.ledger.models import Notice
from tests.world import EMAIL


def listed(response):
    return re.findall(r'href="/notices/([0-9a-f-]{36})/"', response.text)


def test_content_is_masked_until_revealed_and_the_reveal_is_audited(world):
    notice = world.post(data={"name": "<script>marked</script>"})
    world.send()
    browser = world.browser("operator")
    masked = browser.get(f"/notices/{notice}/").text
    assert EMAIL not in masked
    assert "marked" not in masked
    revealed = browser.post(f"/notices/{notice}/reveal/").text
    assert EMAIL in revealed
    assert "marked" in revealed
    assert "<script>marked" not in revealed
    assert AuditEvent.objects.get(action="notice.revealed").actor_name == "Demo operator"


def test_pages_lead_through_a_long_list_and_back(world):
    list(write_history(120))
    assert not Notice.objects.filter(status__in=["pending", "review_required"]).exists()
    browser, pages, query = world.browser("support"), [], ""
    while query is not None:
        response = browser.get(f"/notices/{query}")
        pages.append(listed(response))
        query = (
            html.unescape(found[1])
            if (found := re.search(r'rel="next" href="([^"]+)"', response.text))
            else None
        )
    assert [len(page) for page in pages] == [50, 50, 20]
    assert len({notice for page in pages for notice in page}) == 120
    back = html.unescape(re.search(r'rel="prev" href="([^"]+)"', response.text)[1])
    assert listed(browser.get(f"/notices/{back}")) == pages[1]
    assert world.sandbox.requests("send") == 0


def test_odd_filters_never_break_a_page(world):
    browser = world.browser("admin")
    odd = ("\0", "9999-12-31", "0001-01-01", "' OR 1=1", "ü" * 500)
    names = (
        "status",
        "template",
        "since",
        "until",
        "match",
        "after",
        "before",
        "cause",
        "action",
        "actor_id",
        "state",
    )
    for path in ("/notices/", "/review/", "/suppressions/", "/audit/"):
        for value in odd:
            for name in names:
                assert browser.get(path, {name: value}).status_code == 200, (path, name, value)
