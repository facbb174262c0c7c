"""Runs long jobs in the test's own process."""

from contextlib import closing

from notifications.jobs.long_jobs import LongJobRunner


def run_next_task():
    """Run one slice of the job that has waited longest. False if none is waiting."""
    with closing(LongJobRunner()) as runner:
        if runner.job is None:
            return False
        while not runner.should_hand_over(0):
            runner.turn(take_work=True)
    return True


def run_long_jobs():
    while run_next_task():
        pass
