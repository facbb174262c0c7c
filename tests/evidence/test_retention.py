from notifications.content.models import Template
from notifications.core.audit import services as audit
from notifications.core.enums import State
from notifications.evidence import retention, tasks
from notifications.evidence.packs.checker import check_pack
from notifications.ledger.models import Notice
from tests.evidence.support import count_events, everything_readable, pack_of, with_content, zipped
from tests.ledger.support import report_on
from tests.world import EMAIL

BY = audit.COMMAND_LINE


def test_nothing_is_purged_until_a_period_is_set(sealed):
    sealed.wait(days=5000)
    tasks.purge()
    assert len(with_content()) == 3


def test_content_goes_first_then_the_record_and_the_seals_still_verify(sealed, assert_intact, tmp_path):
    form = {"content_days": 10, "record_days": 100, "understood": "on"}
    assert sealed.browser("admin").post("/privacy/retention/", form).status_code == 302
    sealed.wait(days=9)
    tasks.purge()
    assert len(with_content()) == 3
    sealed.wait(days=2)
    tasks.purge()
    assert with_content() == {sealed.in_review}
    files = pack_of(sealed, sealed.delivered)
    assert b"purged at the end" in files["report.html"] and not any("/raw/" in name for name in files)
    assert check_pack(zipped(files, tmp_path)).problems == []
    assert "was purged" in sealed.browser("auditor").post(f"/notices/{sealed.delivered}/reveal/").text
    assert_intact()
    sealed.wait(days=90)
    tasks.purge()
    assert list(Notice.objects.values_list("id", flat=True)) == [sealed.in_review]
    assert EMAIL not in everything_readable()
    assert (count_events("retention.purged_content"), count_events("retention.purged_records")) == (1, 1)
    assert_intact()
    assert check_pack(zipped(pack_of(sealed, sealed.in_review), tmp_path)).problems == []
    assert sealed.status(sealed.post("hard-bounce@example.com")) == "suppressed"


def test_a_raw_reply_that_comes_after_the_purge_is_not_kept(sealed, assert_intact):
    retention.set_period(None, 1, None, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    for notice_id, raw in ((sealed.delivered, b"too late"), (sealed.in_review, b"still wanted")):
        report_on(notice_id, state=State.PERMANENT_FAILURE, raw=raw)
    assert sealed.status(sealed.delivered) == "failed"
    assert "too late" not in everything_readable() and "still wanted" in everything_readable()
    assert_intact()


def test_a_templates_own_periods_override_the_instances(sealed):
    admin, url = sealed.browser("admin"), "/privacy/retention/security-alert/"
    retention.set_period(None, 1, None, by=BY)
    assert (
        "cannot be kept longer"
        in admin.post(url, {"own": 1, "content_days": 9, "record_days": 2, "understood": 1}).text
    )
    assert "Tick this for the periods" in admin.post(url, {"content_days": 9, "understood": 1}).text
    assert "Tick this to confirm" in admin.post(url, {"own": 1}).text
    admin.post(url, {"own": 1, "understood": 1})
    sealed.wait(days=2)
    tasks.purge()
    assert len(with_content()) == 3
    sealed.browser("admin").post(url, {"understood": 1})
    tasks.purge()
    assert with_content() == {sealed.in_review}


def test_a_purged_key_can_be_used_again(world, assert_intact):
    request = world.request()
    retention.set_period(Template.objects.get(key="security-alert"), None, 1, by=BY)
    for _ in range(2):
        assert world.call("notices", request).status_code == 201
        world.work(1, seconds=5)
        world.wait(days=2)
        tasks.purge()
        assert not Notice.objects.exists()
    assert_intact()


def test_a_purge_leaves_a_tampered_notice_to_be_found(sealed, tamper, command):
    tamper("UPDATE ledger_notice SET locale = 'fr' WHERE id = %s", sealed.delivered)
    retention.set_period(None, None, 1, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    assert f"changed: notice {sealed.delivered}" in command("audit", "verify")[1]
