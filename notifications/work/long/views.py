"""The progress page that every kind of long job shares, and a person's list of their jobs."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from notifications.console.access import Permission, requires
from notifications.console.paging import page_of
from notifications.work.long import jobs
from notifications.work.models import LongJob


@requires(Permission.SIGNED_IN)
def own_jobs(request: HttpRequest) -> HttpResponse:
    page = page_of(LongJob.objects.filter(started_by_id=request.user.pk), request)
    return render(request, "work/jobs.html", {"page": page, "days": jobs.KEPT_FOR.days})


@requires(Permission.SIGNED_IN)
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    job = get_object_or_404(LongJob, pk=pk, started_by_id=request.user.pk)
    if request.method == "POST":
        jobs.end(job.id, LongJob.Status.STOPPED, "You stopped it. What it had done by then stays done.")
        return redirect("job", job.id)
    tally = [(label, f"{number:,}") for label, number in sorted(job.tally.items(), key=lambda line: -line[1])]
    figures = f"{job.done:,}" if job.total is None else f"{job.done:,} of {job.total:,}"
    return render(request, "work/job.html", {"job": job, "tally": tally, "figures": figures})
