from reconcile.inbox import storage
from reconcile.inbox.models import FeedCursor
from tests.reconcile.inbox.support import fates, sources, suppressed
from tests.world import PHONE


def test_one_status_page_saves_a_lookup_for_each_text(world, line):
    main = line("twilio")
    world.release("slow", poll_after=["20s"])
    main.reconcile(seconds=0)
    notices = [main.post(template="slow") for _ in range(30)]
    world.send()
    main.reconcile(seconds=11)
    main.reconcile(seconds=11)
    assert {world.status(notice) for notice in notices} == {"delivered"}
    assert (world.sandbox.requests("lookup"), sources(notices[0])) == (0, ["send_reply", "feed"])


def test_a_feed_is_read_once_a_minute_by_all_workers_together(world, line):
    main = line("postmark")
    for seconds, reads in ((0, 1), (30, 1), (31, 2)):
        main.reconcile(seconds=seconds)
        assert world.sandbox.requests("feed") == reads


def test_a_failed_read_is_shown_and_loses_nothing(world, line):
    main = line("twilio")
    world.sandbox.reply(PHONE, "STOP")
    world.sandbox.inject("error-500", on="feed", times=2)
    main.reconcile(seconds=0)
    assert "A feed is failing" in world.browser("admin").get("/providers/").text
    main.reconcile(seconds=61)
    assert suppressed() == [("sms", "opt_out", "all")]


def test_the_cursor_stays_until_the_page_is_stored(world, line, monkeypatch):
    world.steps_may_fail = True
    main = line("twilio")
    world.sandbox.reply(PHONE, "STOP")
    monkeypatch.delattr(storage, "store")
    main.reconcile(seconds=0)
    assert FeedCursor.objects.get(feed="keywords").cursor == ""
    monkeypatch.undo()
    main.reconcile(seconds=41)
    assert fates() == ["honoured"]
