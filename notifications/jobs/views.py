"""The progress page that every kind of long job shares, and a person's list of their jobs."""

from typing import Any
from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from notifications.core.action_views import ButtonView
from notifications.core.filters import ChoiceFilter, DatedFilterSet
from notifications.core.lists import ListView
from notifications.core.permissions import Permission, requires
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob


def _own_jobs(request: HttpRequest) -> QuerySet[LongJob]:
    return LongJob.objects.filter(started_by_id=request.user.pk)


class JobFilter(DatedFilterSet):
    status = ChoiceFilter(label="Status", choices=LongJob.Status.choices)


class JobListView(ListView):
    permission, filterset_class, template_name = Permission.SIGNED_IN, JobFilter, "work/jobs.html"
    extra_context = {"days": long_jobs.KEPT_FOR.days}

    def get_queryset(self) -> QuerySet[LongJob]:
        return _own_jobs(self.request)


@requires(Permission.SIGNED_IN)
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    job = get_object_or_404(_own_jobs(request), pk=pk)
    tally = [(label, f"{number:,}") for label, number in sorted(job.tally.items(), key=lambda line: -line[1])]
    figures = f"{job.done:,}" if job.total is None else f"{job.done:,} of {job.total:,}"
    return render(request, "work/job.html", {"job": job, "tally": tally, "figures": figures})


class StopJobView(ButtonView):
    permission, back = Permission.SIGNED_IN, "job"

    def get_object(self) -> Any:
        return get_object_or_404(_own_jobs(self.request), pk=self.kwargs["pk"])

    def get_obstacle(self) -> str:
        return "" if self.object.is_running else "This job has already ended."

    def act(self, form: forms.Form) -> None:
        summary = "You stopped it. What it had done by then stays done."
        long_jobs.end(self.object.id, LongJob.Status.STOPPED, summary)
