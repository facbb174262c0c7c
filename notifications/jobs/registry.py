"""The tasks that the apps declare in their `tasks` modules. django-q2 is given no other."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, update_wrapper
from typing import Any

import structlog
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from django_q.models import Schedule
from django_q.tasks import async_task

from notifications.jobs.steps import LockTimeout, load_failures

log = structlog.get_logger()

_LOCK_SECONDS = 10
_TASKS: dict[str, "Task"] = {}


class Task:
    """A function that django-q2 may run. Calling it runs it in this process."""

    def __init__(self, function: Callable[..., Any], schedule: str = "", minutes: int = 1) -> None:
        update_wrapper(self, function)
        self.function, self.schedule, self.minutes = function, schedule, minutes
        self.path = f"{function.__module__}.{function.__name__}"
        _TASKS[self.path] = self

    def __str__(self) -> str:
        return self.path

    def __reduce__(self) -> str:
        """Pickled by name, as a function is."""
        return self.path.rpartition(".")[2]

    def __call__(self, *arguments: Any) -> None:
        with _without_error_messages():
            self.run(*arguments)

    def run(self, *arguments: Any) -> None:
        # All tasks share a few processes, so none may wait long for a lock.
        with LockTimeout(_LOCK_SECONDS) as lock_timeout:
            lock_timeout.apply()
            load_failures()
            self.function(*arguments)

    def queue(self, *arguments: Any) -> None:
        """Queue it in the caller's transaction. The arguments are stored in clear, so pass only ids."""
        async_task(self, *arguments, group=self.schedule or None)

    def queue_after(self, delay: timedelta) -> None:
        """Run it once, with no arguments, up to 30 seconds after this delay. A later call replaces an earlier one."""
        terms = {"func": self.path, "schedule_type": Schedule.ONCE, "next_run": timezone.now() + delay}
        Schedule.objects.update_or_create(name=f"{self.schedule or self.path} again", defaults=terms)


def task(function: Callable[..., None]) -> Task:
    """Declare a task that runs only when it is queued."""
    return Task(function)


def scheduled(name: str, *, minutes: int = 1) -> Callable[[Callable[..., None]], Task]:
    """Declare a task with a named schedule. Two runs of it can overlap."""
    return lambda function: Task(function, name, minutes)


@cache
def discover() -> None:
    autodiscover_modules("tasks")


def all_tasks() -> dict[str, Task]:
    """By dotted path."""
    discover()
    return _TASKS


def run_now(schedule: str) -> None:
    """Queue a schedule's task. This is for the modules that its `tasks` module imports."""
    next(each for each in all_tasks().values() if each.schedule == schedule).queue()


@contextmanager
def _without_error_messages() -> Iterator[None]:
    # django-q2 passes a failure's text on, which might quote a recipient.
    try:
        yield
    except Exception as error:
        log.exception("task_failed")
        raise RuntimeError(type(error).__name__) from None
