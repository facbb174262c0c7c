import io

from tests.forms.support import Scenario, scenario


@scenario("integrity")
def verify(world):
    return Scenario("auditor", "/integrity/", "Verify", never_stale="It verifies whatever is there by then.")


@scenario("check-pack")
def check_a_pack(world):
    pack = io.BytesIO(world.api.get(f"/api/v1/notices/{world.post()}/evidence").getvalue())
    pack.name = "pack.zip"
    return Scenario("auditor", "/check-a-pack/", "Check the pack", {"pack": pack})


@scenario("notice-evidence")
def pack_of_a_notice(world):
    return Scenario("auditor", f"/notices/{world.post()}/", "Download the evidence pack")


@scenario("notices-evidence")
def pack_of_a_list(world):
    world.post()
    return Scenario("auditor", "/notices/?status=pending", "Download an evidence pack")


@scenario("retention")
def default_periods(world):
    return Scenario("admin", "/privacy/retention/", "Save", {"content_days": 30, "understood": "on"})


@scenario("template-retention")
def own_periods(world):
    world.release("terms")
    fields = {"own": "on", "record_days": 30, "understood": "on"}
    return Scenario("admin", "/privacy/retention/terms/", "Save", fields)
