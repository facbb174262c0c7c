"""Uploading a file, matching its columns, reading what each row would do, and confirming it."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from notifications.accounts.context import signed_in
from notifications.content import catalogue
from notifications.content.languages import language_name
from notifications.core.addresses import mask
from notifications.core.batches import in_batches
from notifications.core.downloads import download
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.forms import posted, refusals_as_messages, refusals_shown_on
from notifications.core.middleware import allow_framed_mail
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, requires
from notifications.core.spreadsheets.export import stream_csv
from notifications.jobs.models import LongJob
from notifications.mailings import selectors
from notifications.mailings.forms import ConfirmForm, FileForm, MatchingForm, NewMailingForm
from notifications.mailings.models import Mailing, MailingRow, Upload
from notifications.mailings.uploads import column_map, services
from notifications.mailings.uploads.column_map import Matching

_LISTED = (MailingRow.Standing.REJECTED, MailingRow.Standing.SUPPRESSED)


def _upload(pk: UUID) -> Upload:
    return get_object_or_404(Upload, pk=pk)


def _add_file(request: HttpRequest, mailing: Mailing, form: forms.Form) -> HttpResponse:
    file = form.cleaned_data["file"]
    try:
        return redirect(
            "mailing-file", services.add_file(mailing, file.file, file.name, by=signed_in(request)).id
        )
    except Refused as refusal:
        raise Refused(refusal.message, field="file") from None


@requires(Permission.PREPARE_MAILINGS)
def new(request: HttpRequest) -> HttpResponse:
    form = NewMailingForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form), transaction.atomic():
            name, template, pace = (form.cleaned_data[field] for field in ("name", "template", "pace"))
            return _add_file(
                request, services.create_mailing(name, template, pace=pace, by=signed_in(request).actor), form
            )
    lead = "Next you match the columns and see what each row would do. Nothing is sent until a second person confirms."
    context = {"heading": "New mailing", "consequence": lead, "verb": "Upload", "back": reverse("mailings")}
    return render(request, "console/confirm.html", {"form": form, **context})


@requires(Permission.PREPARE_MAILINGS)
def add(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing, form = get_object_or_404(Mailing, pk=pk), FileForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            return _add_file(request, mailing, form)
    context = {
        "heading": f"Add a file to “{mailing.name}”",
        "consequence": "Upload the whole list again or only the corrected rows. Nobody who has been sent to is sent"
        " to again. It replaces any file that is not yet confirmed, and needs a second person's confirmation.",
        "obstacle": services.obstacle_to_adding(mailing),
        "verb": "Upload",
        "back": reverse("mailing", args=[pk]),
    }
    return render(request, "console/confirm.html", {"form": form, **context})


@requires(Permission.PREPARE_MAILINGS)
def match(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload, person = _upload(pk), signed_in(request)
    try:
        revision = services.released_revision(upload.mailing.template)
        if obstacle := services.obstacle_to_matching(upload, person):
            raise Refused(obstacle)
    except Refused as refusal:
        messages.error(request, refusal.message)
        return redirect("mailing", upload.mailing_id)
    document = revision.renderer.document
    form = MatchingForm(posted(request), document, upload.columns, services.likely_matching(upload, document))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("mailing-file", services.match(pk, form.matching(), by=person).id)
    context = {"upload": upload, "name": selectors.file_name(upload), "form": form}
    return render(request, "mailings/match.html", context)


@requires(Permission.VIEW_MAILINGS)
def file(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload = _upload(pk)
    job = selectors.job_of(upload.checking_id or upload.reading_id)
    context = {"upload": upload, "mailing": upload.mailing, "name": selectors.file_name(upload), "job": job}
    is_own = upload.prepared_by == request.user and has(request, Permission.PREPARE_MAILINGS)
    if request.headers.get("HX-Request") and (upload.digest or not job or not job.is_running):
        return HttpResponseClientRefresh()
    if upload.digest and not upload.discarded:
        may_match = is_own and not services.obstacle_to_matching(upload, signed_in(request))
        context |= {"may_match": may_match, **_checked(request, upload)}
        return allow_framed_mail(render(request, "mailings/file.html", context))
    if (
        is_own
        and not upload.discarded
        and not upload.matching
        and job
        and job.status == LongJob.Status.FINISHED
    ):
        return redirect("match-mailing-file", pk)
    return render(request, "mailings/unchecked.html", context)


def _checked(request: HttpRequest, upload: Upload) -> dict[str, Any]:
    assert upload.revision and upload.matching
    counts, chosen, names = upload.counts, Matching(**upload.matching), dict(upload.columns)
    shown = request.GET.get("show") if request.GET.get("show") in _LISTED else None
    shown = shown or next((each for each in _LISTED if each in counts["rows"]), None)
    page = page_of(upload.rows.filter(standing=shown or ""), request, newest_first=False)
    opened = decrypt_records([row.id for row in page.rows if row.email_key or row.sms_key])
    for row in page.rows:
        if row.id in opened:
            row.address = mask(opened[row.id].metadata["email" if row.email_key else "phone"])
    document = catalogue.compiled(upload.revision.pk).renderer.document
    earlier = upload.mailing.revision_id not in (None, upload.revision_id)
    return {
        "totals": [(each, counts["rows"].get(each, 0)) for each in MailingRow.Standing],
        "causes": sorted(counts.get("causes", {}).items(), key=lambda cause: -cause[1]),
        "matched": [
            (target.label, names.get(chosen.columns.get(target.name)), chosen.fixed.get(target.name))
            for target in column_map.targets(document)
        ],
        "attachments": document.attachments,
        "chosen": chosen,
        "languages": _languages(request, upload),
        "shown": shown,
        "page": page,
        "changes_revision": earlier and not upload.is_confirmed,
        "obstacle": services.obstacle_to_confirming(upload, signed_in(request)),
    }


def _languages(request: HttpRequest, upload: Upload) -> list[dict[str, Any]]:
    """Those who answer for a file see its first row in each language, until it is confirmed."""
    is_theirs = has(request, Permission.CONFIRM_MAILINGS) or (
        has(request, Permission.PREPARE_MAILINGS) and upload.prepared_by in (None, request.user)
    )
    may_see = is_theirs and not upload.is_confirmed
    contents = services.first_notices(upload, by=signed_in(request).actor) if may_see else {}
    languages = sorted(upload.counts.get("languages", {}).items(), key=lambda each: -each[1]["rows"])
    return [
        {"name": language_name(locale), "code": locale, **language, **contents.get(locale, {})}
        for locale, language in languages
    ]


@requires(Permission.VIEW_MAILINGS)
def problems(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    """It names rows and columns, and quotes no cell."""
    columns = ("number", "standing", "column", "problem")
    rows = _upload(pk).rows.filter(standing__in=_LISTED).values_list("id", *columns, named=True)
    batches = ([row[1:] for row in batch] for batch in in_batches(rows, 5000))
    return download(stream_csv(("row", "result", "column", "problem"), batches), "rows-not-sent.csv")


@requires(Permission.PREPARE_MAILINGS)
@require_POST
def take_on(request: HttpRequest, pk: UUID) -> HttpResponse:
    with refusals_as_messages(request):
        services.set_preparer(_upload(pk).id, by=signed_in(request))
    return redirect("mailing-file", pk)


@requires(Permission.PREPARE_MAILINGS)
def discard(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload, form = _upload(pk), forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            services.discard(pk, by=signed_in(request).actor)
            messages.success(request, "The file was discarded.")
            return redirect("mailing", upload.mailing_id)
    context = {
        "heading": "Discard this file?",
        "consequence": "Its rows are deleted, and none of them is sent.",
        "verb": "Discard",
        "kind": "danger",
        "back": reverse("mailing-file", args=[pk]),
    }
    return render(request, "console/confirm.html", {"form": form, **context})


@requires(Permission.CONFIRM_MAILINGS)
def confirm(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload, person = _upload(pk), signed_in(request)
    form = ConfirmForm(posted(request), initial={"digest": upload.digest})
    if form.is_valid():
        with refusals_shown_on(form):
            services.confirm(pk, seen_digest=form.cleaned_data["digest"], by=person)
            messages.success(request, "You confirmed the file.")
            return redirect("mailing", upload.mailing_id)
    rejected = upload.counts.get("rows", {}).get(MailingRow.Standing.REJECTED)
    left_out = (
        f" Rejected rows ({rejected:,}) get nothing until a corrected file is confirmed." if rejected else ""
    )
    context = {
        "heading": f"Send “{upload.mailing.name}”?",
        "consequence": f"“{upload.mailing.template.name}” goes to {upload.to_send:,} of the {upload.total:,} rows"
        f" of {selectors.file_name(upload)}, under your name.{left_out}"
        " What a provider has taken cannot be called back.",
        "obstacle": services.obstacle_to_confirming(upload, person),
        "verb": "Confirm and send",
        "back": reverse("mailing-file", args=[pk]),
    }
    return render(request, "console/confirm.html", {"form": form, **context})
