from notifications.core.addresses import recipient_key
from notifications.core.audit.services import COMMAND_LINE
from notifications.recipients import holds
from tests.forms.support import Scenario, scenario
from tests.recipients.test_missed import lift, suppress
from tests.world import EMAIL

REASON = {"reason": "They asked"}


def miss_a_notice(world):
    ids = suppress(world, EMAIL)
    world.post()
    lift(world, ids)


@scenario("send-copy")
def send_a_copy(world):
    notice = world.post()
    world.work(3, seconds=10)
    return Scenario("support", f"/recipients/copy/{notice}/", "Send a copy", REASON)


@scenario("send-missed")
def send_missed(world):
    miss_a_notice(world)
    return Scenario("operator", f"/recipients/{recipient_key(EMAIL)}/missed/", "Send the ticked", REASON)


@scenario("send-suppressed")
def send_suppressed(world):
    miss_a_notice(world)
    return Scenario("operator", "/notices/send-suppressed/", "Send copies", REASON)


@scenario("privacy")
def find_a_person(world):
    return Scenario("admin", "/privacy/", "Show what is held", {"who": EMAIL})


@scenario("export-data-subject")
def export(world):
    return Scenario("admin", f"/privacy/held/{recipient_key(EMAIL).hex}/export/", "Export")


@scenario("erase-data-subject")
def erase(world):
    return Scenario("admin", f"/privacy/held/{recipient_key(EMAIL).hex}/erase/", "Erase for good", REASON)


@scenario("place-hold")
def place_a_hold(world):
    fields = {"scope": "everything", **REASON}
    return Scenario("admin", "/holds/new/", "Place a legal hold", fields, never_stale="It adds a hold.")


@scenario("release-hold")
def release_a_hold(world):
    hold = holds.place("everything", "", reason="An audit", by=COMMAND_LINE)
    return Scenario("admin", f"/holds/{hold.pk}/release/", "Release the hold", REASON)
