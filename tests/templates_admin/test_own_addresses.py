from notifications.core.audit.services import SYSTEM
from notifications.evidence import retention
from notifications.ledger.models import Notice
from tests.evidence.conftest import own_keys  # noqa: F401
from tests.world import EMAIL


def test_the_page_of_ones_addresses_outlives_the_notice_of_its_code(world, own_keys):  # noqa: F811
    world.browser("author").post("/my-addresses/", {"address": EMAIL})
    world.work(1, minutes=1)
    retention.set_period(None, 1, 1, by=SYSTEM)
    world.wait(days=2)
    assert Notice.objects.exists()
    retention.purge()
    assert not Notice.objects.exists()
    assert world.browser("author").get("/my-addresses/").status_code == 200
