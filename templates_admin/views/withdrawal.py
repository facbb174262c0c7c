"""Withdrawing a revision, and what follows: who got it, and issuing the rest again."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content.models import Revision
from notifications.core.downloads import download
from notifications.core.forms import ReasonForm, posted, refusals_shown_on
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger.models import Notice
from notifications.ledger.revisions import reissue as revisions_reissue
from notifications.ledger.revisions import withdrawal as revisions_withdrawal
from notifications.ledger.summary import NoticeSummary, summaries
from templates_admin.views.base import confirm, find_revision, revision_url

_FIRST_ROWS = 10


def _withdrawn(key: str, number: int) -> Revision:
    revision = find_revision(key, number)
    if not revision.is_withdrawn:
        raise Http404
    return revision


def _obstacle(revision: Revision) -> str:
    if revision.is_withdrawn:
        return "This revision has already been withdrawn."
    return (
        "" if revision.verdict == "approved" else "This revision was never approved, so it was never in use."
    )


@requires(Permission.RELEASE_TEMPLATES)
def withdraw(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision, form = find_revision(key, number), ReasonForm(posted(request))
    obstacle = _obstacle(revision)
    if not obstacle and form.is_valid():
        with refusals_shown_on(form):
            revisions_withdrawal.withdraw_revision(revision, **form.cleaned_data, by=signed_in(request))
            messages.success(request, f"Revision {revision.number} is withdrawn.")
            return redirect("withdrawal", key, number)
    consequence = (
        f"Nothing more is sent with this wording, and this cannot be undone. Notices waiting now: "
        f"{revisions_withdrawal.waiting(revision).count():,}. They are cancelled, and you can issue them again."
    )
    if revision.document.policy.category == "legal":
        consequence += " Each opens a review case, which closes when it is issued again."
    if revision.template.released_id == revision.pk:
        consequence += " Programs that ask for this template are refused until you release another revision."
    return confirm(
        request,
        heading=f"Withdraw {revision.title}?",
        consequence=consequence,
        obstacle=obstacle,
        verb="Withdraw it now",
        kind="danger",
        form=form,
        back=revision_url(revision),
    )


def _newest(notices: QuerySet[Notice]) -> list[NoticeSummary]:
    return summaries(list(notices.order_by("-id").values_list("id", flat=True)[:_FIRST_ROWS]))


@requires(Permission.VIEW_WITHDRAWALS)
def withdrawal(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision = _withdrawn(key, number)
    held_back, undecided = revisions_withdrawal.held_back(revision), revisions_withdrawal.undecided(revision)
    lists = {"held-back": held_back, "undecided": undecided}
    shown = name if (name := request.GET.get("list", "")) in lists else ""
    page = page_of(
        lists.get(shown, revisions_withdrawal.reached(revision)).values_list("id", named=True), request
    )
    context = {
        "revision": revision,
        "template": revision.template,
        "shown": shown,
        "held_back": held_back.count(),
        "undecided": undecided.count(),
        "page": page,
        "rows": summaries([row.id for row in page.rows]),
    }
    if not shown:
        context |= {"held_back_rows": _newest(held_back), "undecided_rows": _newest(undecided)}
    return render(request, "templates_admin/withdrawal.html", context)


@requires(Permission.RELEASE_TEMPLATES)
def reissue(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision, form = _withdrawn(key, number), forms.Form(posted(request))
    back, corrected = reverse("withdrawal", args=[key, number]), revision.template.released
    if form.is_valid():
        with refusals_shown_on(form):
            outcome = revisions_reissue.reissue_notices(revision, by=signed_in(request))
            messages.success(request, f"Notices issued again: {outcome.issued:,}.")
            for refusal, count in outcome.refusals.most_common(5):
                messages.error(request, f"Not issued: {count:,}. {refusal}")
            return redirect(back)
    return confirm(
        request,
        heading=f"Issue the notices that revision {revision.number} held back",
        consequence=f"Notices held back: {revisions_withdrawal.held_back(revision).count():,}. Each is issued once, under"
        f" {f'revision {corrected.number}' if corrected else 'the corrected revision'}, with its own recipient,"
        " data and times. People who may have got the withdrawn wording are not written to.",
        obstacle="" if corrected else "Release a corrected revision first.",
        verb="Issue them again",
        form=form,
        back=back,
    )


@requires(Permission.REVEAL)
@require_POST
def export(request: HttpRequest, key: str, number: int) -> StreamingHttpResponse:
    pieces = revisions_withdrawal.export_reached(_withdrawn(key, number), by=signed_in(request).actor)
    return download(pieces, f"{key}-{number}-recipients.csv")
