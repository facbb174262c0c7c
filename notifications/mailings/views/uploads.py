"""Uploading a file, matching its columns, reading what each row would do, and confirming it."""

from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from notifications.accounts.context import signed_in
from notifications.content import catalogue
from notifications.content.image_display import for_display
from notifications.content.languages import language_name
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.addresses import mask
from notifications.core.batches import in_batches
from notifications.core.downloads import download
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.middleware import allow_framed_mail
from notifications.core.notes.masking import mask_text
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, htmx_of, requires
from notifications.core.spreadsheets.export import stream_csv
from notifications.jobs.models import LongJob
from notifications.mailings import notes, selectors
from notifications.mailings.forms import ConfirmForm, FileForm, MatchingForm, NewMailingForm
from notifications.mailings.models import Mailing, MailingRow, Upload
from notifications.mailings.uploads import column_map, services
from notifications.mailings.uploads.column_map import Matching
from notifications.mailings.views import comparison

_LISTED = (MailingRow.Standing.REJECTED, MailingRow.Standing.SUPPRESSED)


class NewMailingView(ActionView):
    permission = Permission.PREPARE_MAILINGS
    form_class = NewMailingForm
    back = "mailings"
    heading, verb = "New mailing", "Upload"
    consequence = (
        "Next you match the columns and see what each row would do."
        " Nothing is sent until a second person confirms."
    )

    def act(self, form: NewMailingForm) -> HttpResponse:
        name, template, file, pace = (form.cleaned_data[key] for key in ("name", "template", "file", "pace"))
        upload = services.create_with_file(
            name,
            template,
            file.file,
            file.name,
            pace=pace,
            by=self.person,
            header_row=form.cleaned_data["header_row"],
        )
        return redirect("mailing-file", upload.id)


class AddFileView(ActionView):
    permission = Permission.PREPARE_MAILINGS
    model = Mailing
    form_class = FileForm
    back = "mailing"
    heading, verb = "Add a file to “{object.name}”", "Upload"
    consequence = (
        "Upload the whole list again or only the corrected rows. You then see how it compares with the"
        " earlier files, and choose whether it replaces them. It takes the place of any file that is not yet"
        " confirmed, and needs a second person's confirmation."
    )

    def get_obstacle(self) -> str:
        return services.obstacle_to_adding(self.object)

    def get_state(self) -> object:
        return [self.object.draft]

    def act(self, form: FileForm) -> HttpResponse:
        file, header_row = form.cleaned_data["file"], form.cleaned_data["header_row"]
        upload = services.add_file(self.object, file.file, file.name, by=self.person, header_row=header_row)
        return redirect("mailing-file", upload.id)


class MatchView(ActionView):
    permission = Permission.PREPARE_MAILINGS
    model = Upload
    heading = "Match the columns"

    def get_back_url(self) -> str:
        return reverse("mailing", args=[self.object.mailing_id])

    def get_obstacle(self) -> str:
        try:
            services.released_revision(self.object.mailing.template)
        except Refused as refusal:
            return refusal.message
        return services.obstacle_to_matching(self.object, self.person)

    def get_state(self) -> object:
        return self.object.matching, self.object.mailing.template.released_id

    def get_template_names(self) -> list[str]:
        return [self.template_name if self.obstacle else "mailings/match.html"]

    def get_form(self, form_class: Any = None) -> forms.Form:
        if self.obstacle:
            return forms.Form(**self.get_form_kwargs())
        document = services.released_revision(self.object.mailing.template).renderer.document
        suggested = services.likely_matching(self.object, document)
        return MatchingForm(document, self.object.columns, suggested, **self.get_form_kwargs())

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            upload=self.object,
            name=selectors.file_name(self.object),
            hidden=services.hidden_rows(self.object),
            **kwargs,
        )

    def act(self, form: MatchingForm) -> HttpResponse:
        return redirect("mailing-file", services.match(self.object.id, form.matching(), by=self.person).id)


@requires(Permission.VIEW_MAILINGS)
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    """The file's page. While a job reads or checks it, the page polls, and reloads when the job ends."""
    upload = get_object_or_404(Upload, pk=pk)
    job = selectors.job_of(upload.checking_id or upload.reading_id)
    context = {"upload": upload, "mailing": upload.mailing, "name": selectors.file_name(upload), "job": job}
    is_own = upload.prepared_by == request.user and has(request, Permission.PREPARE_MAILINGS)
    is_poll = htmx_of(request) and not htmx_of(request).boosted
    if is_poll and (upload.digest or not job or not job.is_running):
        return HttpResponseClientRefresh()
    if upload.digest and not upload.discarded:
        may_match = is_own and not services.obstacle_to_matching(upload, signed_in(request))
        context |= {
            "may_match": may_match,
            **_checked_context(request, upload),
            **comparison.context_for(upload),
        }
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


def _checked_context(request: HttpRequest, upload: Upload) -> dict[str, Any]:
    assert upload.revision and upload.matching
    counts, chosen, names = upload.counts, Matching(**upload.matching), dict(upload.columns)
    totals = selectors.rows_by_standing(upload)
    shown = request.GET.get("show") if request.GET.get("show") in _LISTED else None
    shown = shown or next((each for each in _LISTED if each in totals), None)
    page = page_of(upload.rows.filter(standing=shown or ""), request, newest_first=False)
    opened = decrypt_records([row.id for row in page.rows if row.email_key or row.sms_key])
    for row in page.rows:
        if row.id in opened:
            row.address = mask(opened[row.id].metadata["email" if row.email_key else "phone"])
    document = catalogue.compiled(upload.revision.pk).renderer.document
    note_ids = notes.note_ids(upload)
    earlier = upload.mailing.revision_id not in (None, upload.revision_id)
    return {
        "totals": [(each, totals.get(each, 0)) for each in MailingRow.Standing],
        "causes": sorted(counts.get("causes", {}).items(), key=lambda cause: -cause[1]),
        "matched": [
            (
                target.label,
                names.get(chosen.columns.get(target.name)),
                chosen.fixed.get(target.name),
                note_ids.get(target.name),
            )
            for target in column_map.targets(document)
        ],
        "attachments": document.attachments,
        "chosen": chosen,
        "languages": _languages(request, upload),
        "is_previewed": _may_preview(request, upload),
        "shown": shown,
        "page": page,
        "changes_revision": earlier and not upload.is_confirmed,
        "obstacle": services.obstacle_to_confirming(upload, signed_in(request)),
    }


def _may_preview(request: HttpRequest, upload: Upload) -> bool:
    """Until a file is confirmed, its preparer and approvers see what it would send, on the audit trail."""
    is_theirs = has(request, Permission.CONFIRM_MAILINGS) or (
        has(request, Permission.PREPARE_MAILINGS) and upload.prepared_by in (None, request.user)
    )
    return is_theirs and not upload.is_confirmed


def _languages(request: HttpRequest, upload: Upload) -> list[dict[str, Any]]:
    """The counts by language, with a sample of each for those who may preview."""
    may_see = _may_preview(request, upload)
    contents = services.first_notices(upload, by=signed_in(request).actor) if may_see else {}
    for content in contents.values():
        if "email" in content:
            content["email"] = for_display(content["email"])
    languages = sorted(upload.counts.get("languages", {}).items(), key=lambda each: -each[1]["rows"])
    return [
        {"name": language_name(locale), "code": locale, **language, **contents.get(locale, {})}
        for locale, language in languages
    ]


@requires(Permission.VIEW_MAILINGS)
def problems(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    """The rejected and suppressed rows as CSV. It names rows and columns, and quotes no cell."""
    columns = ("number", "standing", "column", "problem")
    rows = (
        get_object_or_404(Upload, pk=pk)
        .rows.filter(standing__in=_LISTED)
        .values_list("id", *columns, named=True)
    )
    batches = ([row[1:] for row in batch] for batch in in_batches(rows, 5000))
    return download(stream_csv(("row", "result", "column", "problem"), batches), "rows-not-sent.csv")


class SetPreparerView(ButtonView):
    permission = Permission.PREPARE_MAILINGS
    model = Upload
    back = "mailing-file"

    def act(self, form: forms.Form) -> None:
        services.set_preparer(self.object.id, by=self.person)


class _DecisionView(ActionView):
    """Decides what becomes of a file, and then goes to its mailing."""

    model = Upload
    back = "mailing-file"

    def get_success_url(self) -> str:
        return reverse("mailing", args=[self.object.mailing_id])


class DiscardView(_DecisionView):
    permission = Permission.PREPARE_MAILINGS
    heading, verb, kind = "Discard this file?", "Discard", "danger"
    consequence = "Its rows are deleted, and none of them is sent."
    success_message = "The file was discarded."

    def get_obstacle(self) -> str:
        return services.obstacle_to_discarding(self.object)

    def act(self, form: forms.Form) -> None:
        services.discard(self.object.id, by=self.actor)


class ConfirmView(_DecisionView):
    permission = Permission.CONFIRM_MAILINGS
    form_class = ConfirmForm
    template_name = "mailings/confirm_file.html"
    heading, verb = "Send “{object.mailing.name}”?", "Confirm and send"
    consequence = (
        "“{object.mailing.template.name}” goes to {view.to_send:,} of the {object.total:,} rows of"
        " {view.file_name}, under your name.{view.left_out} What a provider has taken cannot be called back."
    )
    success_message = "You confirmed the file."

    @property
    def file_name(self) -> str:
        return mask_text(selectors.file_name(self.object))

    @cached_property
    def compared(self) -> dict[str, Any]:
        return {} if self.obstacle else comparison.context_for(self.object)

    @property
    def to_send(self) -> int:
        return int(self.compared.get("forecast", self.object).to_send)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**self.compared | kwargs)

    @property
    def left_out(self) -> str:
        rejected = self.object.counts.get("rows", {}).get(MailingRow.Standing.REJECTED)
        hidden = self.object.hidden_rows_left_out
        return (
            f" Rejected rows ({rejected:,}) get nothing until a corrected file is confirmed."
            if rejected
            else ""
        ) + (f" Rows that the sheet hides ({hidden:,}) are left out." if hidden else "")

    def get_initial(self) -> dict[str, Any]:
        return {"digest": self.object.digest}

    def get_obstacle(self) -> str:
        return services.obstacle_to_confirming(self.object, self.person)

    def act(self, form: ConfirmForm) -> None:
        services.confirm(self.object.id, seen_digest=form.cleaned_data["digest"], by=self.person)
