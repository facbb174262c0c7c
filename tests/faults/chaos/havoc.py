"""Kills and freezes the instance's processes, and restarts its database."""

import signal
import threading
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice

import psutil

from notifications.providers.base import LATE_REPLY_SECONDS
from tests.faults.chaos.workload import TIMEOUT_SECONDS

FREEZE_SECONDS = TIMEOUT_SECONDS + LATE_REPLY_SECONDS + 3
KILLS = (
    "the busiest worker",
    "a web process",
    "serve itself",
    "every process of a cluster",
    "every web process",
    "a cluster's leaves",
    "any process of a cluster",
)
FREEZES = ("every process of a cluster", "the busiest worker", "a web process")
RESTARTS = {"SIGKILL": signal.SIGKILL, "immediate": signal.SIGQUIT, "fast": signal.SIGINT}


def schedule(kills, freezes, restarts, dice):
    sorts = (("kill", KILLS, kills), ("freeze", FREEZES, freezes), ("restart", RESTARTS, restarts))
    blows = [(verb, whom) for verb, names, count in sorts for whom in islice(cycle(names), count)]
    dice.shuffle(blows)
    return blows


def hits_intake(blow):
    return blow[0] == "restart" or "web" in blow[1] or "serve" in blow[1]


class Havoc:
    """`serve` and a second `worker`, so that whatever is frozen has a rival that takes its work over."""

    def __init__(self, instance, dice):
        self._instance, self._dice = instance, dice
        self._frozen = set()
        self._thaws = []
        self.counts = {verb: Counter() for verb in ("kill", "freeze", "restart")}
        self._server = self._serve()
        self._worker = instance.start("worker")

    def _serve(self):
        return self._instance.start("serve", "--port", self._instance.port)

    def strike(self, blow):
        """False if there is no such process just now."""
        verb, whom = blow
        try:
            if verb == "restart":
                self._postmaster().send_signal(RESTARTS[whom])
            elif whom == "serve itself":
                self._server.kill()
                self._server.wait()
                # As a service manager would. Everything else has to come back unaided.
                self._server = self._serve()
            elif not (victims := self._victims(whom)):
                return False
            elif verb == "kill":
                _signal(victims, signal.SIGKILL)
            else:
                self._freeze(victims)
        except (psutil.NoSuchProcess, FileNotFoundError):
            return False
        self.counts[verb][whom] += 1
        return True

    def _postmaster(self):
        cluster = self._instance.folder / "postgres"
        process = psutil.Process(int((cluster / "postmaster.pid").read_text().split()[0]))
        # The file outlives a killed server, and its number may have gone to a stranger.
        if process.cwd() != str(cluster.resolve()):
            raise psutil.NoSuchProcess(process.pid)
        return process

    def _freeze(self, victims):
        def thaw():
            _signal(victims, signal.SIGCONT)
            self._frozen.difference_update(victims)

        _signal(victims, signal.SIGSTOP)
        self._frozen.update(victims)
        self._thaws.append(threading.Timer(FREEZE_SECONDS, thaw))
        self._thaws[-1].start()

    @property
    def is_freezing(self):
        return bool(self._frozen)

    def _families(self):
        """The web server's processes, and each cluster's."""
        web, clusters = [], []
        for command in (self._server, self._worker):
            for head in _python(psutil.Process(command.pid).children()):
                family = [head, *_python(head.children(recursive=True))]
                if "granian" in head.cmdline():
                    web = family
                else:
                    clusters.append(family)
        return web, clusters

    def _victims(self, whom):
        web, clusters = self._families()
        web, *clusters = ([p for p in family if p not in self._frozen] for family in (web, *clusters))
        cluster = self._dice.choice([family for family in clusters if family] or [[]])
        match whom:
            case "the busiest worker":
                return _busiest([process for family in clusters for process in _leaves(family)])
            case "a web process":
                return _busiest(_leaves(web))
            case "every web process":
                return _leaves(web)
            case "a cluster's leaves":
                return _leaves(cluster)
            case "any process of a cluster":
                return self._dice.sample(cluster, min(len(cluster), 1))
        return cluster

    def web_processes(self):
        return _leaves(self._families()[0])

    def census(self):
        """How many processes the web server and each cluster have."""
        with suppress(psutil.NoSuchProcess):
            web, clusters = self._families()
            return len(web), *map(len, clusters)
        return ()

    def close(self):
        for thaw in self._thaws:
            thaw.cancel()
        _signal(list(self._frozen), signal.SIGCONT)


def _python(processes):
    return [p for p in processes if p.status() != psutil.STATUS_ZOMBIE and p.name() not in ("sh", "pg_ctl")]


def _leaves(family):
    return [process for process in family if not _python(process.children())]


def _busiest(processes):
    """The one with the most connections open, and so the most to lose."""
    return sorted(processes, key=lambda process: process.num_fds())[-1:]


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
