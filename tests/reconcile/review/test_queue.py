import pytest
from django.db import transaction
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core.errors import Refused
from notifications.evidence import removal
from notifications.evidence.seals.chain import seal_waiting
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import actions, summary
from notifications.ledger.api import routes
from reconcile.review import bulk, selectors
from tests.forms.support import PageForm
from tests.long_jobs import run_long_jobs, run_next_task
from tests.reconcile.review.support import SEND, act, as_of, colleague, stuck, today
from tests.world import PHONE


@pytest.fixture
def operator(world, monkeypatch):
    monkeypatch.setattr(bulk, "STEP", 2)
    return world.browser("operator")


def listed(client, **query):
    return [case.id for case in client.get(reverse("review"), query).context["page"].rows]


def test_the_queue_is_grouped_and_pages_by_deadline(world, operator, monkeypatch):
    world.release("code", priority="urgent")
    emails = stuck(world, count=3)
    texts = stuck(world, email=None, phone=PHONE, template="code", count=2)
    groups = operator.get(reverse("review")).context["groups"]
    assert [(g["provider"], g["size"]) for g in groups] == [("text", 2), ("mail", 3)]
    order = [case.id for case in sorted(texts + emails, key=lambda case: (case.deadline, case.id))]
    assert set(order[:2]) == {case.id for case in texts}
    monkeypatch.setattr(selectors, "PAGE_SIZE", 2)
    assert listed(operator) + listed(operator, after=order[1]) + listed(operator, after=order[3]) == order
    assert listed(operator, before=order[4]) == order[2:4]
    world.wait(hours=2)
    for narrowed in (
        {"state": "late"},
        {"state": "late", "cause": "checks_ran_out"},
        {"provider": "text"},
        {"template": "code"},
    ):
        assert listed(operator, **narrowed) == order[:2]
    act(operator, emails[0], "take")
    assert (listed(operator, owner="me"), listed(operator, owner="others")) == ([emails[0].id], [])
    act(operator, emails[0], "delivered", reason="They replied.")
    assert "Attested as delivered by" in operator.get(reverse("review"), {"state": "resolved"}).text
    assert listed(operator, provider="\0", cause="nonsense", after="x") == []


def test_a_bulk_action_covers_what_its_preview_showed_and_no_more(world, operator):
    stuck(world, email=None, phone=PHONE)
    stuck(world, expires_at=world.later(minutes=5))
    taken, settled, *rest = stuck(world, count=5)
    act(colleague()[1], taken, "take")
    url = reverse("settle-all", args=["send"], query={"provider": "mail"})
    preview = operator.get(url)
    assert (preview.context["preview"].total, preview.context["preview"].possible) == (6, 4)
    assert "has expired" in preview.text
    act(operator, settled, "close", reason="Done")
    [later] = stuck(world)
    form = PageForm(operator, preview, "Send again")
    clicks = [form.submit(SEND, follow=False)["Location"] for _ in range(2)]
    assert clicks == [reverse("job", args=[LongJob.objects.get().id])] * 2
    run_long_jobs()
    world.send()
    assert len(world.sandbox.received()) == len(rest)
    assert "Carried out for 3 of 5" in operator.get(clicks[0]).text
    assert world.causes(later.notice_id) and world.causes(taken.notice_id)


@pytest.mark.parametrize("name", [name for name, choice in bulk.CHOICES.items() if choice.in_bulk])
def test_every_bulk_choice_runs_to_its_end(world, operator, name):
    stuck(world, count=3, phone=PHONE)
    url = reverse("settle-all", args=[name])
    assert url in operator.get(reverse("all-cases")).text
    fields = {**SEND, "means": "letter", "on": today(), "owner": world.person("operator").pk}
    operator.post(url, {**fields, "as_of": as_of(operator.get(url))})
    run_long_jobs()
    assert LongJob.objects.get().tally == {"Carried out": 3}


def test_a_bulk_action_needs_a_preview_a_sound_filter_and_the_role_throughout(world, operator, monkeypatch):
    stuck(world, count=3)
    url = reverse("settle-all", args=["close"])
    fields = {"reason": "Done", "as_of": as_of(operator.get(url))}
    assert "Open the preview again" in operator.post(url, {"reason": "Done"}).text
    operator.post(f"{url}?cause=misspelt", fields)
    assert not LongJob.objects.exists()
    operator.post(url, fields)
    monkeypatch.setattr(long_jobs, "LONGEST_SLICE_SECONDS", 0)
    run_next_task()
    Person.objects.filter(pk=world.person("operator").pk).update(roles=["support"])
    run_long_jobs()
    assert (LongJob.objects.get().status, selectors.open_cases().count()) == ("failed", 1)


def test_a_bulk_action_on_cases_that_a_colleague_has_settled_says_so_and_keeps_the_reason(world, operator):
    [case] = stuck(world)
    form = PageForm.open(operator, "/review/all/close/", "Close")
    act(colleague()[1], case, "close", reason="Mine")
    page = form.submit({"reason": "A long explanation."}).text
    assert bulk.NONE_LEFT in page and "A long explanation." in page and "0 cases" not in page
    assert not LongJob.objects.exists()


def test_a_list_with_one_resolved_case_is_refused_whole(world):
    ids = [case.id for case in stuck(world, count=2)]
    by = world.person("operator").actor
    actions.close(ids[:1], note="Done", by=by)
    with pytest.raises(Refused, match="already been resolved"):
        actions.close(ids, note="Done", by=by)
    assert selectors.open_cases().count() == 1


@pytest.mark.parametrize("path", ["/review/", "/notices/", "/api/v1/notices"])
def test_a_list_leaves_out_a_notice_that_is_purged_while_it_is_read(world, operator, monkeypatch, path):
    gone, kept = stuck(world, count=2)
    read_notices = summary.read_notices
    seal_waiting()

    def purge_and_read(ids):
        with transaction.atomic():
            assert removal.remove_records([gone.notice_id])
        return read_notices(ids)

    for module in (summary, routes):
        monkeypatch.setattr(module, "read_notices", purge_and_read)
    reply = (world.api if "api" in path else operator).get(path)
    shown = [str(case.id) in reply.text or str(case.notice_id) in reply.text for case in (gone, kept)]
    assert (reply.status_code, shown) == (200, [False, True])
