"""For an instance on several machines: warns when they differ, and keeps each one's copy of the seals up to date."""

import time

import orjson
from django.conf import settings
from django.db import connection

from notifications.core import clock, wall_clock
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.version import VERSION
from notifications.evidence.seals import copies
from notifications.jobs import workers as jobs_workers
from notifications.jobs.models import Worker
from notifications.jobs.steps import surviving_outages
from notifications.ledger import provider_registry

_SEAL_COPY_SECONDS = 15


def set_up_digest() -> str:
    """Equal on machines with the same providers, in the same order, and the same addresses. Secrets are left out."""
    providers = [
        (name, provider.kind, provider.settings.model_dump(mode="json", exclude={"concurrency"}))
        for name, provider in provider_registry.providers().items()
    ]
    shared = orjson.dumps([providers, settings.PUBLIC_URL, settings.SEALS_URL])
    return keyed_hash("set-up", shared).hex


def warnings() -> list[str]:
    workers = list(jobs_workers.running(clock.now()))
    clocks = {"this web server": wall_clock.seconds_ahead()}
    clocks |= {f"the worker on {worker.host}": worker.seconds_ahead for worker in workers}
    lines = [
        f"The clock of {machine} is {abs(seconds):,.0f} seconds {'ahead of' if seconds > 0 else 'behind'} the"
        " database's. Set it right: background work, sign-in codes and providers' signatures depend on it."
        for machine, seconds in clocks.items()
        if abs(seconds) > Worker.CLOCK_TOLERANCE_SECONDS
    ]
    for worker in workers:
        if worker.version != VERSION:
            lines.append(
                f"The worker on {worker.host} runs version {worker.version}, and this web server {VERSION}."
                " Finish the upgrade."
            )
        elif worker.set_up != set_up_digest():
            lines.append(
                f"The worker on {worker.host} and this web server differ in providers.toml, NOTICELEDGER_URL or"
                " NOTICELEDGER_SEALS_URL. Make them the same. A variable needs a restart."
            )
    return list(dict.fromkeys(lines))


def keep_copying_seals() -> None:
    """Whichever worker makes a seal copies it to its own file. This brings every other machine's up to date."""
    while True:
        time.sleep(_SEAL_COPY_SECONDS)
        with surviving_outages():
            copies.append_to_file()
        connection.close()
