from django.utils.module_loading import import_string
from django_q.models import OrmQ, Schedule

from notifications.core import sql
from notifications.core.audit import services as audit
from notifications.evidence import tasks
from notifications.evidence.models import Seal, Verification
from notifications.evidence.seals.chain import seal_waiting
from notifications.jobs import schedules


def run_the_schedule():
    """Returns how many further tasks it took."""
    schedules.install()
    import_string(Schedule.objects.get(name="verify").func)()
    count = 0
    while queued := next((each for each in OrmQ.objects.all() if each.group() == "verify"), None):
        queued.delete()
        import_string(queued.func())(*queued.args())
        count += 1
    return count


def test_a_record_that_nobody_verifies_is_verified_weekly_in_rounds(world, monkeypatch):
    monkeypatch.setattr(tasks, "_ROUND_SECONDS", 0)
    world.post()
    seal_waiting()
    world.wait(days=6)
    assert (run_the_schedule(), Verification.objects.count()) == (0, 0)
    world.wait(days=1)
    assert run_the_schedule() > 1
    assert run_the_schedule() == 0
    result = Verification.objects.get()
    assert (result.problem_count, result.actor_name) == (0, audit.SYSTEM.name)
    assert result.seals == Seal.objects.count()


def test_it_warns_of_a_change_unless_it_is_turned_off(world, settings):
    world.post()
    seal_waiting()
    sql.execute("UPDATE ledger_notice SET status = 'delivered'")
    world.wait(days=7)
    settings.VERIFY_DAYS = 0
    run_the_schedule()
    assert not Verification.objects.exists()
    settings.VERIFY_DAYS = 7
    run_the_schedule()
    assert "failed its last verification" in world.browser("support").get("/notices/").text
