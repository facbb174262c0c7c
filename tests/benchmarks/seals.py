"""Times sealing and verifying: python -m tests.benchmarks.seals [--notices N] [--rounds N]

Rounds with and without sealing alternate. CPU time covers the instance, PostgreSQL and the sealer, and varies
less than the rates on a busy machine.
"""

import argparse
import asyncio
import os
import statistics
import time
from pathlib import Path

import django

from notifications.project.postgres import NAME
from notifications.sandbox.server import providers_toml
from tests.benchmarks.spine import batches, post_all, show
from tests.instance import descendants, free_port, new_instance


def cpu_seconds(*parents):
    """Of these processes and all below them, those that have ended included."""
    ticks = 0
    for pid in (pid for parent in parents for pid in (parent, *descendants(parent))):
        try:
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        except FileNotFoundError:
            continue
    return ticks / os.sysconf("SC_CLK_TCK")


def postmaster(instance):
    return int((instance.folder / "postgres" / "postmaster.pid").read_text().split()[0])


def time_sealing(instance, notices, rounds):
    from notifications.evidence.seals.sealing import seal_waiting
    from notifications.foundation import sql

    port = free_port()
    instance.start("sandbox", "--port", port, "--latency", 0.1, "--quiet")
    toml = providers_toml(f"http://127.0.0.1:{port}").replace("[mail]", "[mail]\nconcurrency = 500")
    (instance.folder / "providers.toml").write_text(toml)
    sql.execute(f"ALTER DATABASE {NAME} SET track_functions = 'pl'")
    server = instance.serve()
    sql.execute("DELETE FROM django_q_schedule WHERE name = 'seal'")
    triggers = sql.fetch(
        "SELECT tgrelid::regclass::text, tgname::text FROM pg_trigger WHERE tgname ^@ 'seal_'"
    )

    def used():
        return cpu_seconds(server.pid, postmaster(instance)) + time.process_time()

    def send(name, count, sealing):
        for table, trigger in triggers:
            sql.execute(f"ALTER TABLE {table} {'ENABLE' if sealing else 'DISABLE'} TRIGGER {trigger}")
        bodies, began, before = batches(name, count), time.monotonic(), used()
        asyncio.run(post_all(instance, "notices/batch", bodies, at_once=2))
        unsent = "SELECT FROM ledger_attempt WHERE state IN ('queued', 'sending') LIMIT 1"
        while sql.fetch(unsent):
            # Lookups would otherwise be timed as sending.
            sql.execute(
                "UPDATE ledger_attempt SET due_at = NULL WHERE state = 'accepted' AND due_at < now() + '9s'"
            )
            time.sleep(0.1)
        sent = used()
        seal_waiting()
        spent = used()
        rate = count / (time.monotonic() - began)
        sql.execute("UPDATE ledger_attempt SET due_at = NULL WHERE due_at IS NOT NULL")
        return rate, (spent - before) / count * 1e6, (spent - sent) / count * 1e6

    send("warm", 1000, False)
    results = {False: [], True: []}
    for number in range(rounds):
        for sealing in (True, False) if number % 2 else (False, True):
            results[sealing].append(send(f"{number}{sealing}", notices, sealing))
    off, on = (
        [statistics.median(column) for column in zip(*results[key], strict=True)] for key in (False, True)
    )
    show("Sending without seals", f"{off[0]:,.0f} a second, {off[1]:,.0f} µs of CPU each")
    show("Sending and sealing", f"{on[0]:,.0f} a second, {on[1]:,.0f} µs of CPU each")
    [(in_triggers,)] = sql.fetch(
        "SELECT sum(total_time) FROM pg_stat_user_functions WHERE funcname ^@ 'seal_'"
    )
    show("Time that writers spent in the triggers", f"{in_triggers * 1000 / notices / rounds:,.0f} µs each")
    show("The sealer's part of the CPU", f"{on[2]:,.0f} µs, {on[2] / on[1]:.1%}")
    show(
        "Cost of sealing, triggers included",
        f"{1 - on[0] / off[0]:.1%} of the rate, {on[1] / off[1] - 1:.1%} in CPU",
    )


def time_verifying(instance):
    def run(*arguments):
        began, before = time.monotonic(), cpu_seconds(postmaster(instance))
        _, status, usage = os.wait4(instance.start(*arguments).pid, 0)
        assert status == 0, instance.log.read_text()
        cpu = usage.ru_utime + usage.ru_stime + cpu_seconds(postmaster(instance)) - before
        return time.monotonic() - began, cpu, usage.ru_maxrss // 1024

    seconds, cpu, megabytes = run("audit", "verify")
    [(rows,)] = instance.sql("SELECT sum(cardinality(ids)) FROM evidence_seal")
    rates = f"{rows / seconds:,.0f} a second, {rows / cpu:,.0f} a CPU second"
    show(f"audit verify, {rows:,} rows, start-up included", f"{rates}, peak {megabytes} MB")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--notices", type=int, default=10_000, help="in each round of sending")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--history", type=int, nargs="*", default=[20_000, 180_000], help="added before each verify"
    )
    options = parser.parse_args()
    with new_instance() as instance:
        assert instance.run("seed", "--notices", 0).returncode == 0
        os.environ.update(
            NOTICELEDGER_DATA=str(instance.folder), DJANGO_SETTINGS_MODULE="notifications.project.settings"
        )
        django.setup()
        with instance.postgres.in_use():
            for count in options.history:
                assert instance.start("seed", "--notices", count).wait() == 0
                time_verifying(instance)
            if options.rounds:
                time_sealing(instance, options.notices, options.rounds)


if __name__ == "__main__":
    main()
