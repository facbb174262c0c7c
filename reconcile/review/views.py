from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.console.access import Permission, requires
from notifications.console.forms import ReasonForm, choice_filter, posted, refusals_shown_on
from notifications.console.paging import page_of
from notifications.foundation import clock
from notifications.ledger import actions
from notifications.ledger.models import Case
from notifications.ledger.pages import words
from notifications.ledger.pages.views import render_live, rows_for, story
from notifications.work import chains


class Filters(forms.Form):
    cause = choice_filter("Cause", [(cause, about.label) for cause, about in words.CASES.items()])
    state = choice_filter("State", [("resolved", "Resolved")], "Open")


class SendAgainForm(ReasonForm):
    accept_risk = forms.BooleanField(
        label="I accept that the recipient may get this notice twice",
        error_messages={"required": "Tick this to send again."},
    )


@dataclass(frozen=True)
class Choice:
    verb: str
    consequence: str
    done: str
    act: Callable[..., None]
    form: type[ReasonForm] = ReasonForm
    kind: str = ""


CHOICES = {
    "check": Choice(
        "Check again",
        "Asks the provider now. Nothing is sent, and the case closes by itself if the answer settles it.",
        "The provider is being asked now. Its answer will appear in the timeline.",
        actions.check_again,
    ),
    "send": Choice(
        "Send again",
        "Sends the same stored content as a new attempt. If an earlier one did arrive, the recipient gets it twice.",
        "A new attempt is queued.",
        actions.send_again,
        SendAgainForm,
        "danger",
    ),
    "close": Choice(
        "Close",
        "Settles the notice on your word. Nothing more is sent, so the recipient may never have been told.",
        "The case is closed.",
        actions.close,
    ),
}


@requires(Permission.VIEW_CASES)
def queue(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    chosen = filters.cleaned_data if filters.is_valid() else {}
    resolved = chosen.get("state") == "resolved"
    cases = Case.objects.filter(resolved_at__isnull=not resolved)
    page = page_of(
        cases.filter(cause=chosen["cause"]) if chosen.get("cause") else cases, request, newest_first=resolved
    )
    notices = rows_for([case.notice_id for case in page.rows])
    context = {
        "filters": filters,
        "page": page,
        "resolved": resolved,
        "rows": [(case, words.CASES[case.cause], row) for case, row in zip(page.rows, notices, strict=True)],
        "now": clock.now(),
        "last_run": chains.last_beats()["reconcile"],
    }
    return render(request, "review/queue.html", context)


@requires(Permission.VIEW_CASES)
def case(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = get_object_or_404(Case, pk=pk)
    context = story(found.notice_id)
    obstacles = actions.obstacles(context["notice"])
    choices = [(name, choice, obstacles.get(name, "")) for name, choice in CHOICES.items()]
    about = words.CASES[found.cause]
    return render_live(
        request, "review/case.html", {**context, "case": found, "about": about, "choices": choices}
    )


@requires(Permission.SETTLE_CASES)
def settle(request: HttpRequest, pk: UUID, name: str) -> HttpResponse:
    found = get_object_or_404(Case, pk=pk)
    if name not in CHOICES:
        raise Http404
    choice = CHOICES[name]
    form = choice.form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            choice.act([pk], note=form.cleaned_data["reason"], by=signed_in(request).actor)
            messages.success(request, choice.done)
            return redirect("case", pk)
    [row] = rows_for([found.notice_id])
    context = {
        "form": form,
        "heading": f"{choice.verb}: {row.revision} to {row.recipient}",
        "consequence": choice.consequence,
        "obstacle": "This case has already been resolved, so nothing was done." if found.resolved_at else "",
        "verb": choice.verb,
        "kind": choice.kind,
        "back": reverse("case", args=[pk]),
    }
    return render(request, "console/confirm.html", context)
