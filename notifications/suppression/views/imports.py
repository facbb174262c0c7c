"""Uploading an export, reading what each row would do, and going ahead."""

from itertools import chain, islice
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from notifications.core import downloads
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.addresses import mask
from notifications.core.permissions import Permission
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.suppression.forms import ReportPageForm, UploadForm
from notifications.suppression.imports import jobs
from notifications.suppression.imports.reader import Result
from notifications.suppression.imports.services import label

PAGE_SIZE = 100
_TONES = {Result.ADDED: "warn", Result.UNREADABLE: "bad", Result.LIFTED: "info", Result.UNCLEAR: "review"}


class UploadView(ActionView):
    permission = Permission.CHANGE_SUPPRESSIONS
    form_class = UploadForm
    template_name = "suppression/upload.html"
    back = "suppressions"

    def act(self, form: UploadForm) -> HttpResponse:
        file, reason = form.cleaned_data["file"], form.cleaned_data["reason"]
        return redirect("job", jobs.start_check(file.file, name=file.name, reason=reason, by=self.person).id)


def _finished_job(pk: UUID) -> LongJob:
    """A check or an import, whoever started it."""
    return get_object_or_404(
        LongJob, pk=pk, kind__in=[jobs.CHECK, jobs.IMPORT], status=LongJob.Status.FINISHED
    )


class ReportView(ActionView):
    """What each row did, or would do. Posting a dry run's report starts the import."""

    permission = Permission.CHANGE_SUPPRESSIONS
    template_name = "suppression/report.html"
    back = "suppression-report"

    def get_object(self) -> LongJob:
        return _finished_job(self.kwargs["pk"])

    def get_obstacle(self) -> str:
        return jobs.ALREADY_STARTED if self.object.kind == jobs.IMPORT or jobs.import_of(self.object) else ""

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        job, query = self.object, ReportPageForm(self.request.GET)
        only, skip = (
            (query.cleaned_data["only"], query.cleaned_data["skip"] or 0) if query.is_valid() else ("", 0)
        )
        lines = list(islice(chain.from_iterable(jobs.report(job, only, skip)), PAGE_SIZE + 1))
        dry_run, totals = job.kind == jobs.CHECK, jobs.totals(job)
        return super().get_context_data(
            job=job,
            name=long_jobs.parameters_of(job)["name"],
            dry_run=dry_run,
            started=jobs.import_of(job),
            only=only,
            to_add=totals[Result.ADDED] + totals[Result.ALREADY],
            already=totals[Result.ALREADY],
            totals=[(r.value, label(r, dry_run=dry_run), totals[r]) for r in Result if totals[r]],
            explained=[
                (
                    line,
                    line.address and mask(line.address),
                    label(line.result, dry_run=dry_run),
                    _TONES.get(line.result, "neutral"),
                )
                for line in lines[:PAGE_SIZE]
            ],
            previous=str(max(skip - PAGE_SIZE, 0)) if skip else "",
            next=skip + PAGE_SIZE if len(lines) > PAGE_SIZE else "",
            **kwargs,
        )

    def act(self, form: forms.Form) -> HttpResponse:
        return redirect("job", jobs.start_import(self.object.id, by=self.person).id)


class DownloadView(ButtonView):
    permission = Permission.REVEAL
    back = "suppression-report"
    repeatable = True

    def get_object(self) -> LongJob:
        return _finished_job(self.kwargs["pk"])

    def act(self, form: forms.Form) -> HttpResponseBase:
        return downloads.download(jobs.export_report(self.object, by=self.actor), "import-report.csv")
