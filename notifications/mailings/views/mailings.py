"""The list of mailings, a mailing's progress, and pausing, resuming, pacing and cancelling it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from notifications.core.action_views import ActionView
from notifications.core.audit.selectors import notes_of
from notifications.core.forms import ReasonForm
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, htmx_of, requires
from notifications.mailings import selectors, services, time_left
from notifications.mailings.filters import MailingFilter
from notifications.mailings.forms import PaceForm
from notifications.mailings.models import Mailing
from notifications.mailings.reports import progress
from notifications.mailings.reports.progress import Figure


class MailingListView(ListView):
    permission = Permission.VIEW_MAILINGS
    filterset_class = MailingFilter
    template_name = "mailings/mailings.html"

    def get_queryset(self) -> QuerySet[Mailing]:
        return Mailing.objects.select_related("template")

    def get_rows(self, page: Page) -> list[Mailing]:
        Mailing.read_names(page.rows)
        return page.rows

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        to_confirm = set(selectors.unconfirmed_uploads().values_list("mailing_id", flat=True))
        return super().get_context_data(to_confirm=to_confirm, **kwargs)


@requires(Permission.VIEW_MAILINGS)
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    mailing = get_object_or_404(Mailing, pk=pk)
    if htmx_of(request) and request.GET.get("state") != mailing.state:
        return HttpResponseClientRefresh()
    counts, draft = progress.count_people(mailing), mailing.draft
    pause = selectors.last_event(mailing, "paused")
    context = {
        "mailing": mailing,
        "people": counts[Figure.TOTAL],
        "rows_missing": mailing.files.filter(rows_missing=True).exists(),
        "tally": progress.tally(counts),
        "queued": counts[Figure.QUEUED],
        "to_queue": counts[Figure.QUEUED] + counts[Figure.WAITING] + counts[Figure.UNSENT],
        "time_left": time_left.describe(mailing, counts[Figure.WAITING]),
        "can_still_send": services.can_still_send(mailing),
        "is_moving": mailing.state in (Mailing.State.SENDING, Mailing.State.CANCELLING)
        or counts[Figure.UNSETTLED],
        "files": [(file, selectors.file_name(file)) for file in mailing.files],
        "draft": draft,
        "pause": pause,
        "pause_note": pause and notes_of([pause]).get(pause.id),
        "why_not_resume": mailing.pause and services.obstacle_to_resuming(mailing),
    }
    if mailing.is_cancelled and (cancelled := selectors.last_event(mailing, "cancelled")):
        context |= {
            "cancelled": cancelled,
            "cancelled_note": notes_of([cancelled]).get(cancelled.id),
            "stopped": selectors.last_event(mailing, "stopped"),
        }
    return render(request, "mailings/mailing.html", context)


class _ControlView(ActionView):
    permission = Permission.STEER_MAILINGS
    model = Mailing
    form_class: type[Any] = ReasonForm
    back = "mailing"


class PauseView(_ControlView):
    heading, verb = "Pause “{object.name}”?", "Pause the mailing"
    consequence = (
        "Nothing more is handed to a provider: no queued notice, and no retry, fallback, copy or reissue."
        " Checks of what was sent go on."
    )

    def get_obstacle(self) -> str:
        return services.obstacle_to_pausing(self.object)

    def act(self, form: ReasonForm) -> None:
        services.pause(self.object.id, **form.cleaned_data, by=self.actor)


class ResumeView(_ControlView):
    heading, verb = "Resume “{object.name}”?", "Resume the mailing"
    consequence = "Sending goes on where it stopped. Bounces and complaints are counted afresh."

    def get_obstacle(self) -> str:
        return services.obstacle_to_resuming(self.object)

    def get_state(self) -> object:
        # These tell one pause from the next, so that an old page cannot end a pause that its user never saw.
        return self.object.pause, self.object.running_since

    def act(self, form: ReasonForm) -> None:
        services.resume(self.object.id, **form.cleaned_data, by=self.actor)


class CancelView(_ControlView):
    heading, verb, kind = "Cancel “{object.name}”?", "Cancel the mailing", "danger"
    consequence = (
        "No further row, retry, fallback, copy or reissue is sent, and no corrected file or address can be added."
        " This cannot be undone, and what a provider has stays sent."
    )
    extra_context = {"way_out": "Keep it"}

    def get_obstacle(self) -> str:
        return services.obstacle_to_cancelling(self.object)

    def get_state(self) -> object:
        return self.object.files.count()

    def act(self, form: ReasonForm) -> None:
        services.cancel(self.object.id, **form.cleaned_data, by=self.actor)


class PaceView(_ControlView):
    form_class = PaceForm
    heading, verb = "Pace of “{object.name}”", "Change the pace"
    success_message = "The pace was changed."

    def get_initial(self) -> dict[str, Any]:
        return {"pace": self.object.pace}

    def get_state(self) -> object:
        return self.get_initial()

    def act(self, form: PaceForm) -> None:
        services.set_pace(self.object.id, form.cleaned_data["pace"], by=self.actor)
