"""The API's calls that pause, resume and cancel a mailing."""

from collections.abc import Callable

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from ninja import Router

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.core.api import PathId, Problem, problem_response, respond
from notifications.core.errors import Refused
from notifications.ledger.routing.api import PauseReason
from notifications.mailings import selectors, services
from notifications.mailings.api import MailingSummary, mailing_or_404
from notifications.mailings.models import Mailing, MailingState

router = Router(tags=["Mailings"])
_REPLIES = {200: MailingSummary, 404: Problem, 409: Problem}
_NOT_NOW = {409: {"description": "The mailing's state does not allow it, and the message says why."}}


def _change(
    request: HttpRequest, mailing_id: str, body: PauseReason, act: Callable[..., None], *done: MailingState
) -> HttpResponse:
    """A mailing that is in one of the states `done` is left as it is, so that a call can be repeated."""
    key = mailing_or_404(mailing_id).id
    if not body.reason.strip(" \t\r\n"):
        raise Refused("Give a reason.", field="reason")
    try:
        with transaction.atomic():
            if services.lock_mailing(key).state not in done:
                act(key, reason=body.reason, by=caller(request))
    except Refused as refusal:
        return problem_response(409, refusal)
    return respond(selectors.summarise(Mailing.objects.get(pk=key)))


@router.post(
    "/mailings/{mailing_id}/pause",
    response=_REPLIES,
    summary="Pause a mailing",
    **needs(KeyScope.CONTROL_MAILINGS, responses=_NOT_NOW),
)
def pause_mailing(request: HttpRequest, mailing_id: PathId, body: PauseReason) -> HttpResponse:
    """Nothing of it leaves, not even a retry, a fallback or a copy. It is safe to repeat."""
    return _change(request, mailing_id, body, services.pause, Mailing.State.PAUSED)


@router.post(
    "/mailings/{mailing_id}/resume",
    response=_REPLIES,
    summary="Resume a mailing",
    **needs(KeyScope.CONTROL_MAILINGS, responses=_NOT_NOW),
)
def resume_mailing(request: HttpRequest, mailing_id: PathId, body: PauseReason) -> HttpResponse:
    """Ends this key's pause, and no other. It is safe to repeat."""
    done = Mailing.State.SENDING, Mailing.State.FINISHED
    return _change(request, mailing_id, body, services.resume_own, *done)


@router.post(
    "/mailings/{mailing_id}/cancel",
    response=_REPLIES,
    summary="Cancel a mailing",
    **needs(KeyScope.CONTROL_MAILINGS, responses=_NOT_NOW),
)
def cancel_mailing(request: HttpRequest, mailing_id: PathId, body: PauseReason) -> HttpResponse:
    """For good, also once it is `finished`: no row, retry, fallback, copy or reissue leaves. It is safe to repeat."""
    done = Mailing.State.CANCELLING, Mailing.State.CANCELLED
    return _change(request, mailing_id, body, services.cancel, *done)
