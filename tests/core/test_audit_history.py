"""Everything about one recipient, notice, template or colleague, and look-ups as events."""

import csv
import io
import re
from html import unescape

import pytest

from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.evidence import retention
from notifications.evidence.seals.chain import seal_waiting
from notifications.ledger import actions, history
from notifications.ledger.recipients import find
from notifications.recipients import holds
from tests.evidence.conftest import command  # noqa: F401
from tests.mailings.support import confirmed, pack, seller, send_all, suppress, table

HOME, WORK, STRANGER = "home@example.com", "work@example.com", "stranger@example.com"


@pytest.fixture
def export(command):  # noqa: F811
    def run(*options):
        status, said = command("audit", "export", *options)
        assert status == 0, said
        return list(csv.DictReader(io.StringIO(said.lstrip("\ufeff"))))

    return run


def actions_of(rows):
    return [row["action"] for row in rows if row["action"] != "audit.exported"]


def lookups():
    events = AuditEvent.objects.filter(action=audit.LOOKED_UP).order_by("id")
    return [(event.actor_id, event.object_id, event.detail["via"]) for event in events]


def links_of(page):
    return list(map(unescape, re.findall(r'(?:href|action)="([^"]*)"', page.text.partition("<main")[2])))


def test_an_id_gathers_what_was_done_at_each_address_and_nothing_of_a_neighbours(world, export, command):  # noqa: F811
    home, work = (world.post(address, recipient_id="customer-4711") for address in (HOME, WORK))
    other = world.post(WORK, recipient_id="customer-9000")
    operator, admin = world.browser("operator"), world.person("admin").actor
    for notice_id in (home, other):
        operator.post(f"/notices/{notice_id}/reveal/")
    actions.cancel([work, other], by=admin)
    suppress(world, HOME)
    suppress(world, STRANGER)
    operator.post("/suppressions/export/?channel=sms")
    operator.post("/suppressions/export/?channel=email")
    hold = holds.place("recipient", HOME, reason="A claim", by=admin)
    holds.release(hold.id, reason="Settled", by=admin)
    world.call("notices/search", {"recipient_id": "customer-9000"})
    world.call("notices/search", {"address": HOME})

    rows = export("--recipient", "customer-4711")
    assert actions_of(rows) == [
        *("notice.revealed", "notice.cancelled", "suppression.added", "suppressions.exported"),
        *("hold.placed", "hold.released", "recipient.looked_up"),
    ]
    assert rows[0]["sentence"] == (
        f"{world.person('operator').name} revealed the addresses and content of"
        " the notice “Security alert” to h•••@example.com."
    )
    assert (
        rows[-1]["sentence"] == "The command line exported the history of the recipient with the id •••711."
    )
    assert "notice.cancelled" not in actions_of(export("--recipient", HOME))

    assert command("privacy", "erase", HOME, "--reason", "They asked")[0] == 0
    for options in (("--recipient", HOME), ("--notice", home)):
        rows = export(*options)
        assert "recipient.erased" in actions_of(rows)
        assert "erased" in rows[0]["sentence"]
        assert not [row for row in rows if "h•••@" in row["sentence"]]


def test_a_notice_has_its_copies_and_its_purge_and_no_link_once_it_is_gone(world, export):
    first, unrelated = world.post(HOME), world.post(HOME)
    world.work(3, seconds=10)
    operator, admin = world.browser("operator"), world.person("admin").actor
    [copy] = actions.send_copies({first: "email"}, by=world.person("operator").actor, note="They asked")
    for notice_id in (copy.id, unrelated):
        operator.post(f"/notices/{notice_id}/reveal/")
    world.work(3, seconds=10)
    retention.set_period(None, 1, 10, by=admin)
    world.wait(days=2)
    retention.purge(10)
    expected = ["notice.copy_sent", "notice.revealed", "retention.purged_content"]
    assert actions_of(export("--notice", first)) == actions_of(export("--notice", copy.id)) == expected

    seal_waiting()
    world.wait(days=20)
    retention.purge(10)
    assert export("--notice", unrelated)[0]["sentence"].endswith("of a notice that has been purged.")
    page = world.browser("auditor").get("/audit/")
    assert "a notice that has been purged" in page.text
    assert not [link for link in links_of(page) if link.startswith("/notices/")]


def test_a_mailing_is_in_the_history_of_those_in_its_file(world, export):
    suppress(world, STRANGER)
    mailing = confirmed(world, table(seller(1, HOME), seller(2, STRANGER)))
    confirmed(world, table(seller(3, WORK)))
    send_all(world)
    pack(world, mailing)
    for address in (HOME, STRANGER):
        rows = [row for row in export("--recipient", address) if row["object_kind"] == "mailing"]
        assert {row["object_id"] for row in rows} == {str(mailing.id)}
        assert {"mailing.file_added", "mailing.confirmed", "mailing.report_exported"} <= set(actions_of(rows))
    assert actions_of(export("--template", "terms-change")).count("mailing.confirmed") == 2


def test_a_template_and_a_colleague_have_their_histories(world, export, command):  # noqa: F811
    world.release("terms")
    admin, author = world.person("admin"), world.person("author")
    holds.place("template", "terms", reason="A claim", by=admin.actor)
    world.browser("admin").post(f"/people/{author.pk}/sign-out/")
    approver = world.person("approver").name
    assert [row["sentence"] for row in export("--template", "terms")][2:6] == [
        f"{author.name} submitted revision 1 of “terms”.",
        f"{approver} approved revision 1 of “terms”.",
        f"{approver} released revision 1 of “terms”.",
        f"{admin.name} placed a legal hold on the template “terms”.",
    ]
    assert actions_of(export("--colleague", author.username))[-2:] == [
        "revision.submitted",
        "person.sessions_ended",
    ]
    assert actions_of(export("--person", author.username))[-1] == "revision.submitted"
    for option in ("--template", "--notice", "--colleague"):
        assert command("audit", "export", option, "no-such-thing")[0] == 1


def test_the_search_leads_to_an_opaque_id_and_a_bookmarked_address_is_not_repeated(world):
    notice_id = world.post(HOME, recipient_id="+12025550100")
    world.post(None, "+12025550100")
    auditor, author = world.browser("auditor"), world.person("author")
    for typed, about in {
        f" <{HOME.upper()}>": f"recipient.{find(HOME).key}",
        notice_id.hex: f"notice.{notice_id}",
        "Security alert": "template.security-alert",
        author.username: f"person.{author.pk}",
    }.items():
        assert auditor.post("/audit/search/", {"sought": typed}).url == f"/audit/?about={about}"
    assert "Which do you mean?" in auditor.post("/audit/search/", {"sought": "+12025550100"}).text
    assert "Nothing found" in auditor.post("/audit/search/", {"sought": "customer-0"}).text
    assert "not an email address" in auditor.post("/audit/search/", {"sought": "home@"}).text
    assert auditor.get(f"/audit/?object_id={HOME}").url == f"/audit/?about=recipient.{find(HOME).key}"
    for query in ("object_id=customer-0", f"about=recipient.{HOME}", f"about=list.{HOME}"):
        assert auditor.get(f"/audit/?{query}").url == "/audit/"


def test_a_history_is_paged_across_its_conditions_and_each_page_links_to_its_own(world):
    notice_id, person = world.post(HOME), world.person("support")
    for _ in range(30):
        audit.record(person.actor, [audit.Entry("thing.done", "thing", 1)])
        audit.record(
            audit.SYSTEM, [audit.Entry("thing.done", kind, person.pk) for kind in ("person", "thing")]
        )
    admin, url = world.browser("admin"), f"/audit/?about=person.{person.pk}&action=thing.done"
    first = admin.get(url).context["page"]
    second = admin.get(f"{url}&after={first.after}").context["page"]
    assert (len(first.rows), len(second.rows), second.after) == (50, 10, None)
    assert admin.get(f"{url}&before={second.before}").context["page"].rows == first.rows
    key = find(HOME).key
    for path, about in {
        f"/notices/{notice_id}/": f"notice.{notice_id}",
        f"/recipients/{key}/": f"recipient.{key}",
        "/templates/security-alert/": "template.security-alert",
        f"/people/{person.pk}/": f"person.{person.pk}",
    }.items():
        assert f"/audit/?about={about}" in links_of(admin.get(path))
    assert "/audit/" not in world.browser("support").get(f"/notices/{notice_id}/").text


def test_each_way_of_looking_someone_up_is_one_event_within_some_minutes(world):
    world.post(HOME)
    key, admin = find(HOME).key, world.browser("admin")
    ways = [
        ("search", lambda: admin.post("/search/", {"sought": HOME})),
        ("page", lambda: admin.get(f"/recipients/{key}/")),
        ("notices", lambda: admin.get(f"/notices/?recipient={key.hex}")),
        ("privacy", lambda: admin.get(f"/privacy/held/{key.hex}/")),
        ("audit", lambda: admin.post("/audit/search/", {"sought": HOME})),
        ("audit", lambda: admin.get(f"/audit/?about=recipient.{key}")),
        ("notices", lambda: world.call("notices/search", {"address": HOME})),
        ("suppressions", lambda: world.call("suppressions/search", {"address": HOME})),
    ]
    for via, look in ways:
        before = len(lookups())
        assert look().status_code == look().status_code < 400
        assert [each[1:] for each in lookups()[before:]] == [(str(key), via)]
        world.wait(minutes=11)


def test_who_has_looked_has_every_viewer_and_says_when_it_leaves_notices_out(world, monkeypatch):
    older, _ = world.post(HOME), world.post(HOME)
    recipient = find(HOME)
    for role in ("support", "auditor"):
        audit.record_lookup(world.person(role).actor, [recipient.key], audit.Via.PAGE)
    world.browser("operator").post(f"/notices/{older}/reveal/")
    actions.cancel([older], by=audit.SYSTEM)
    looks = history.latest_looks(recipient, 3)
    assert [row.actor for row in looks.rows] == [
        world.person(r).name for r in ("operator", "auditor", "support")
    ]
    assert (looks.has_more, looks.newest_notices) == (False, None)
    monkeypatch.setattr(history, "LOOKS_COVER_NOTICES", 1)
    looks = history.latest_looks(recipient, 1)
    assert (looks.has_more, looks.newest_notices) == (True, 1)


def test_a_note_is_masked_in_the_export_of_someone_who_may_not_reveal(world):
    audit.record(audit.SYSTEM, [audit.Entry("thing.done", "thing", 1, note=f"Write to {HOME}")])
    for role, is_shown in (("admin", False), ("auditor", True)):
        browser = world.browser(role)
        assert HOME not in browser.get("/audit/").text
        assert (HOME in browser.post("/audit/export/", {"format": "csv"}).getvalue().decode()) is is_shown
