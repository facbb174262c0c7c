"""Whatever a parser makes of a spoiled body can be stored and applied. TEST_FUZZ_ROUNDS runs longer."""

import random
from dataclasses import replace

import pytest

from notifications.core.enums import Source
from notifications.ledger import provider_registry
from notifications.sandbox.faults import OUTCOMES
from reconcile.inbox import services, storage
from tests.providers.support import TABLES, as_webhook
from tests.providers.test_odd_replies import ROUNDS, spoil_bytes
from tests.reconcile.inbox.support import fates


@pytest.mark.parametrize("kind", TABLES)
def test_every_spoiled_event_meets_its_fate(world, public, line, kind):
    main, dice = line(kind), random.Random(3)
    for story in OUTCOMES:
        world.sandbox.inject(story, seconds=0)
        main.post()
    world.send()
    hooks = [as_webhook(post) for post in main.webhooks()]
    if main.is_text:
        hooks += map(as_webhook, main.webhooks(world.sandbox.reply(main.to, "STOP", protocol=kind)))
    spoiled = (replace(hook, body=spoil_bytes(hook.body, dice)) for hook in dice.choices(hooks, k=ROUNDS * 5))
    events = [
        event for hook in spoiled for event in provider_registry.providers()["main"].parse_webhook(hook)
    ]
    storage.store("main", Source.WEBHOOK, events)
    while services.apply_due() == services.BATCH and "waiting" in fates():
        pass
    assert "applied" in fates()
    assert "waiting" not in fates()
