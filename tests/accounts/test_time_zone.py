from datetime import UTC, datetime, time, timedelta

from notifications.accounts.models import Instance
from notifications.core import clock


def test_times_and_date_filters_follow_a_persons_own_zone_or_else_the_instances(world):
    day = clock.now().astimezone(UTC).date() + timedelta(days=2)
    world.wait(seconds=(datetime.combine(day, time(22), UTC) - clock.now()).total_seconds() + 1)
    notice = world.post()
    Instance.objects.update(time_zone="Africa/Lagos")
    chooser, other = world.browser("support"), world.browser("operator")
    assert "There is a problem" in chooser.post("/accounts/", {"time_zone": "Mars/Olympus"}).text
    chooser.post("/accounts/", {"time_zone": "Asia/Dubai"})
    for browser, zone, shown, on_that_day in (
        (chooser, "Asia/Dubai", "02:00 UTC+04", False),
        (other, "Africa/Lagos", "23:00 WAT", True),
    ):
        assert shown in browser.get("/notices/").text
        listed = browser.get("/notices/", {"until": day}).text
        assert (f"({zone})" in listed, str(notice) in listed) == (True, on_that_day)
    chooser.post("/accounts/", {"time_zone": ""})
    assert "23:00 WAT" in chooser.get("/notices/").text
