"""The progress page that every kind of long job shares, and a person's list of their jobs."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from notifications.core.forms import DatedFilter, choice_filter
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob


class Filters(DatedFilter):
    status = choice_filter("Status", LongJob.Status.choices)

    field_order = ["status"]

    def among(self, found: QuerySet[LongJob]) -> QuerySet[LongJob]:
        if not self.is_valid():
            return found.none()
        status = self.cleaned_data["status"]
        return self.within_dates(found.filter(status=status) if status else found)


@requires(Permission.SIGNED_IN)
def own_jobs(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = page_of(filters.among(LongJob.objects.filter(started_by_id=request.user.pk)), request)
    return render(
        request, "work/jobs.html", {"filters": filters, "page": page, "days": long_jobs.KEPT_FOR.days}
    )


@requires(Permission.SIGNED_IN)
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    job = get_object_or_404(LongJob, pk=pk, started_by_id=request.user.pk)
    if request.method == "POST":
        long_jobs.end(job.id, LongJob.Status.STOPPED, "You stopped it. What it had done by then stays done.")
        return redirect("job", job.id)
    tally = [(label, f"{number:,}") for label, number in sorted(job.tally.items(), key=lambda line: -line[1])]
    figures = f"{job.done:,}" if job.total is None else f"{job.done:,} of {job.total:,}"
    return render(request, "work/job.html", {"job": job, "tally": tally, "figures": figures})
