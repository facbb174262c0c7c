"""Following and steering a mailing, and following up those whom it did not reach."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from notifications.accounts.context import signed_in
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import notes_of
from notifications.core.downloads import download
from notifications.core.forms import ReasonForm, posted, refusals_as_messages, refusals_shown_on
from notifications.core.labels import STATUSES
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.jobs.models import LongJob
from notifications.mailings import selectors, services
from notifications.mailings.filters import Filters
from notifications.mailings.forms import FollowUpForm, PaceForm
from notifications.mailings.models import Mailing
from notifications.mailings.reports import follow_up as reports_follow_up

_STEERING = {
    "pause": (
        services.pause,
        services.obstacle_to_pausing,
        "Nothing more is handed to a provider, not even what is queued. Checks of what was sent go on.",
    ),
    "resume": (
        services.resume,
        services.obstacle_to_resuming,
        "Sending goes on where it stopped. Bounces and complaints are counted afresh.",
    ),
    "cancel": (
        services.cancel,
        services.obstacle_to_cancelling,
        "No further row, retry or fallback is sent. This cannot be undone, and what a provider has stays sent.",
    ),
}


def warnings() -> list[str]:
    paused = selectors.paused_automatically()
    return [f"The mailing “{each.name}” needs a look. {each.get_pause_display()}" for each in paused[:3]]


@requires(Permission.VIEW_MAILINGS)
def listing(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = page_of(filters.mailings().select_related("template"), request)
    context = {
        "filters": filters,
        "page": page,
        "to_confirm": set(selectors.unconfirmed_uploads().values_list("mailing_id", flat=True)),
    }
    return render(request, "mailings/mailings.html", context)


@requires(Permission.VIEW_MAILINGS)
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing = get_object_or_404(Mailing, pk=pk)
    if request.headers.get("HX-Request") and request.GET.get("state") != mailing.state:
        return HttpResponseClientRefresh()
    counts, draft = selectors.row_counts(mailing), mailing.draft
    labels = {status: word.label for status, word in STATUSES.items()} | selectors.WITHOUT_NOTICE
    queued = sum(counts[status] for status in STATUSES)
    pause = AuditEvent.objects.filter(object_id=str(pk), action="mailing.paused").order_by("id").last()
    context = {
        "mailing": mailing,
        "counts": [(label, counts[name]) for name, label in labels.items() if counts[name]],
        "queued": queued,
        "to_queue": queued + counts[selectors.WAITING] + counts[selectors.UNSENT],
        "minutes_left": mailing.pace and -(-counts[selectors.WAITING] // mailing.pace),
        "is_moving": mailing.state in (Mailing.State.SENDING, Mailing.State.CANCELLING) or counts["pending"],
        "files": [(file, selectors.file_name(file)) for file in mailing.files],
        "draft": draft,
        "pause": pause,
        "pause_note": pause and notes_of([pause]).get(pause.id),
        "why_not_resume": mailing.pause and services.obstacle_to_resuming(mailing),
    }
    return render(request, "mailings/mailing.html", context)


@requires(Permission.STEER_MAILINGS)
def steer(request: HttpRequest, pk: UUID, verb: str) -> HttpResponse:
    mailing, form = get_object_or_404(Mailing, pk=pk), ReasonForm(posted(request))
    act, obstacle, consequence = _STEERING[verb]
    if form.is_valid():
        with refusals_shown_on(form):
            act(pk, reason=form.cleaned_data["reason"], by=signed_in(request).actor)
            return redirect("mailing", pk)
    context = {
        "heading": f"{verb.capitalize()} “{mailing.name}”?",
        "consequence": consequence,
        "obstacle": obstacle(mailing),
        "verb": f"{verb.capitalize()} the mailing",
        "kind": "danger" if verb == "cancel" else "primary",
        "way_out": "Keep it" if verb == "cancel" else "Cancel",
    }
    return _ask(request, "console/confirm.html", mailing, form=form, **context)


def _ask(request: HttpRequest, page: str, mailing: Mailing, **context: object) -> HttpResponse:
    return render(request, page, {"back": reverse("mailing", args=[mailing.id]), **context})


@requires(Permission.STEER_MAILINGS)
def pace(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing = get_object_or_404(Mailing, pk=pk)
    form = PaceForm(posted(request), initial={"pace": mailing.pace})
    if form.is_valid():
        with refusals_shown_on(form):
            services.set_pace(pk, form.cleaned_data["pace"], by=signed_in(request).actor)
            messages.success(request, "The pace was changed.")
            return redirect("mailing", pk)
    heading = f"Pace of “{mailing.name}”"
    return _ask(request, "console/confirm.html", mailing, form=form, heading=heading, verb="Change the pace")


@requires(Permission.REVEAL)
@require_POST
def unreached(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    mailing = get_object_or_404(Mailing, pk=pk)
    with refusals_as_messages(request):
        return download(
            reports_follow_up.export_unreached(mailing, by=signed_in(request).actor), "not-reached.csv"
        )
    return redirect("mailing", pk)


@requires(Permission.SETTLE_CASES)
def follow_up(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing, form = get_object_or_404(Mailing, pk=pk), FollowUpForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            file, reason, order = (form.cleaned_data[name] for name in ("file", "reason", "date_order"))
            job = reports_follow_up.start(
                mailing, file.file, reason=reason, date_order=order, by=signed_in(request)
            )
            return redirect("job", job.id)
    context = {
        "heading": f"Follow up “{mailing.name}”",
        "consequence": "The stored notice goes at once to each corrected address, and each letter is recorded as"
        " your word. Both settle the recipient's case.",
        "verb": "Send and record",
    }
    return _ask(request, "console/confirm.html", mailing, form=form, **context)


@requires(Permission.SETTLE_CASES)
def rows_left(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    job = get_object_or_404(LongJob, pk=pk, kind=reports_follow_up.JOB, started_by=signed_in(request))
    return download(reports_follow_up.rows_left(job), "rows-not-done.csv")
