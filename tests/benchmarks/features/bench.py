"""What the features share: a stopwatch, and a way in through each interface."""

import copy
import os
import statistics
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from notifications.core import sql
from tests.benchmarks import load, usage
from tests.benchmarks.report import show
from tests.benchmarks.rig import IN_BATCHES, UNPOLLED, until
from tests.templates_admin.pages import form_values

CONSOLE, API, COMMAND, WORKER = "console", "API", "command", "worker"


class Bench:
    def __init__(self, rig, scale):
        self.rig, self.scale = rig, scale
        self.files = rig.instance.folder.parent
        self.server, self._of_commands = None, 0.0
        self.api = httpx.Client(
            base_url=f"{rig.instance.url}/api/v1/", headers=rig.key, trust_env=False, timeout=600
        )
        # An installed product has its bytecode.
        rig.instance.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def large(self, size):
        return max(round(size * self.scale), 2)

    @contextmanager
    def serving(self, settings=IN_BATCHES):
        with self.rig.serving(settings) as self.server:
            yield
        self.server = None

    def processes(self):
        return usage.family(self.server.pid) if self.server else []

    def cpu_seconds(self):
        """Of `serve`, PostgreSQL and the commands that have ended."""
        pids = [*self.processes(), *usage.family(self.rig.postmaster)]
        return usage.cpu_seconds(pids) + self._of_commands

    @contextmanager
    def timed(self, interface, name):
        """Whatever is appended to the list that this yields is shown after the times."""
        remarks, before = [], self.cpu_seconds()
        began = time.monotonic()
        yield remarks
        seconds = time.monotonic() - began
        _show(interface, name, seconds, self.cpu_seconds() - before, remarks)

    def repeated(self, interface, name, request, times=10):
        """The median of some requests, after one to warm up. `request` takes the turn's number."""
        request(0).raise_for_status()
        before = self.cpu_seconds()
        replies = [request(turn + 1).raise_for_status() for turn in range(times)]
        seconds = statistics.median(reply.elapsed.total_seconds() for reply in replies)
        _show(interface, name, seconds, (self.cpu_seconds() - before) / times, [])

    def command(self, name, *arguments):
        with self.timed(COMMAND, name) as remarks:
            output, peak = self.run(*arguments)
            remarks.append(f"peak {peak} MB")
        return output

    def run(self, *arguments, folder=None):
        """Run a command, which must succeed. Return what it printed, and its peak memory."""
        instance = copy.copy(self.rig.instance)
        instance.folder, instance.log = folder or instance.folder, self.files / "command.log"
        instance.log.write_text("")
        process, peak = instance.start(*arguments), 0
        # The figure from wait4 would include this process's memory at the fork.
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.01)
        _, process.returncode, used = ended
        self._of_commands += used.ru_utime + used.ru_stime
        output = instance.log.read_text()
        assert process.returncode == 0, output[-3000:]
        return output, peak

    def call(self, path, body):
        return self.api.post(path, json=body).raise_for_status().json()

    def post(self, count, template=UNPOLLED, at_once=load.BATCH, **changes):
        """Post notices that differ from the usual one by `changes`, and return their ids."""
        ids = []
        for start in range(0, count, at_once):
            notices = [load.request(template) | changes for _ in range(min(at_once, count - start))]
            results = self.call("notices/batch", {"notices": notices})["results"]
            assert {result["code"] for result in results} == {201}, results[0]
            ids += [result["notice"]["id"] for result in results]
        return ids

    def release(self, key, text):
        (path := self.files / f"{key}.toml").write_text(f'key = "{key}"\n{text}')
        self.run("templates", "push", path, "--release")


def _show(interface, name, seconds, cpu, remarks):
    figures = [f"{seconds * 1000:>7,.0f} ms", f"CPU {cpu * 1000:,.0f} ms", *remarks]
    show(f"{interface:<9}{name}", ", ".join(figures))


def peak_megabytes(pid):
    with suppress(FileNotFoundError, ProcessLookupError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 // 10**6
    return 0


def count(rows):
    return sql.fetch(f"SELECT count(*) FROM {rows}")[0][0]


def press(browser, path, **fields):
    """Post as a button does, with no form to read first."""
    return browser.post(path, data={**fields, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})


def fill(browser, path, file=None, **typed):
    """Open a form, fill it in and send it. Return where it leads."""
    values = form_values(browser.get(path)) | typed
    reply = browser.post(path, data=values, files=file and {"file": (file.name, file.read_bytes())})
    assert reply.is_redirect, reply.text
    return reply.headers["Location"]


def finished_job(page):
    """Wait for the long job whose page this is. Return its tally, and the page that it offers next."""
    ended = "SELECT status, tally, next_url FROM work_longjob WHERE id = %s AND status <> 'running'"
    job = [page.split("/")[-2]]
    until(lambda: sql.fetch(ended, job))
    [(status, tally, next_page)] = sql.fetch(ended, job)
    assert status == "finished", status
    return tally, next_page
