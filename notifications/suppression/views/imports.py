"""Uploading an export, reading what each row would do, and going ahead."""

from itertools import chain, islice
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core import downloads
from notifications.core.addresses import mask
from notifications.core.forms import choice_filter, posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.core.spreadsheets import opens_quickly
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.suppression.forms import UploadForm
from notifications.suppression.imports import tasks
from notifications.suppression.imports.reader import ExportFile, Result
from notifications.suppression.imports.services import label

PAGE_SIZE = 100
_TONES = {Result.ADDED: "warn", Result.UNREADABLE: "bad", Result.LIFTED: "info", Result.UNCLEAR: "review"}


class ReportQuery(forms.Form):
    only = choice_filter("Result", [(result.value, result.value) for result in Result])
    skip = forms.IntegerField(required=False, min_value=0)


@requires(Permission.CHANGE_SUPPRESSIONS)
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        file, reason = form.cleaned_data["file"], form.cleaned_data["reason"]
        with refusals_shown_on(form):
            # What is wrong with the top of the file is said here, without a wait.
            if opens_quickly(file.file):
                ExportFile(file.file, file.name, reason)
            job = tasks.start_check(file.file, name=file.name, reason=reason, by=signed_in(request))
            return redirect("job", job.id)
    return render(request, "suppression/upload.html", {"form": form})


def _own_job(request: HttpRequest, pk: UUID) -> LongJob:
    return get_object_or_404(
        LongJob,
        pk=pk,
        kind__in=[tasks.CHECK, tasks.IMPORT],
        status=LongJob.Status.FINISHED,
        started_by=signed_in(request),
    )


@requires(Permission.CHANGE_SUPPRESSIONS)
def report(request: HttpRequest, pk: UUID) -> HttpResponse:
    job = _own_job(request, pk)
    dry_run = job.kind == tasks.CHECK
    if request.method == "POST" and dry_run:
        return redirect("job", tasks.start_import(job.id, by=signed_in(request)).id)
    query = ReportQuery(request.GET)
    if not query.is_valid():
        return redirect(reverse("suppression-report", args=[pk]))
    only, skip = query.cleaned_data["only"], query.cleaned_data["skip"] or 0
    lines = list(islice(chain.from_iterable(tasks.report(job, only, skip)), PAGE_SIZE + 1))
    totals = tasks.totals(job)
    context = {
        "job": job,
        "name": long_jobs.parameters_of(job)["name"],
        "dry_run": dry_run,
        "only": only,
        "rows": f"{job.done:,}",
        "to_add": totals[Result.ADDED] + totals[Result.ALREADY],
        "already": totals[Result.ALREADY],
        "totals": [(r.value, label(r, dry_run=dry_run), f"{totals[r]:,}") for r in Result if totals[r]],
        "explained": [
            (
                line,
                line.address and mask(line.address),
                label(line.result, dry_run=dry_run),
                _TONES.get(line.result, "neutral"),
            )
            for line in lines[:PAGE_SIZE]
        ],
        "previous": str(max(skip - PAGE_SIZE, 0)) if skip else "",
        "next": skip + PAGE_SIZE if len(lines) > PAGE_SIZE else "",
    }
    return render(request, "suppression/report.html", context)


@requires(Permission.REVEAL)
@require_POST
def download(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    pieces = tasks.export_report(_own_job(request, pk), by=signed_in(request).actor)
    return downloads.download(pieces, "import-report.csv")
