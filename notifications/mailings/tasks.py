"""The `mailings` schedule, which queues confirmed rows, and the long jobs of mailings."""

from notifications.jobs import long_jobs
from notifications.jobs.slices import Job, continuous
from notifications.jobs.steps import Step
from notifications.mailings import enqueue, selectors
from notifications.mailings.reports import follow_up
from notifications.mailings.uploads import services as uploads

long_jobs.register("read_mailing_file", uploads.read_job)
long_jobs.register("check_mailing_file", uploads.check_job)
long_jobs.register("follow_up_mailing", follow_up.run)

_FEEDING = Step("mailings", "Feeding the mailings")


class MailingJob(Job):
    def turn(self, *, take_work: bool) -> float:
        seconds = _FEEDING.run(enqueue.advance_mailings)
        return 1 if seconds is None else seconds


@continuous("mailings", only_while=lambda: selectors.running_mailings().exists())
def feed_mailings() -> Job:
    return MailingJob()
