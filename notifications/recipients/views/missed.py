"""Sending a recipient the notices that did not reach them, as after a wrong suppression."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from notifications.accounts.context import signed_in
from notifications.core.enums import Status
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.ledger import actions
from notifications.ledger.forms import DecisionForm
from notifications.ledger.rules import duties
from notifications.recipients import selectors
from notifications.recipients.entries import Entry, entries_for

MOST_AT_ONCE = 100


class MissedForm(DecisionForm):
    notices = forms.MultipleChoiceField(
        error_messages={
            "required": "Tick at least one notice.",
            "invalid_choice": "One of these can no longer be sent, or has been. Nothing was done, so look again.",
        }
    )

    # Or the reason would take the focus, and scroll past the list.
    field_order = ["notices"]


def _is_wanted(entry: Entry) -> bool:
    """What failed may fail again, and what is optional may be what they opted out of."""
    never_left = not any(each.sent_at for member in duties.members(entry.notice) for each in member.attempts)
    is_suppressed = entry.notice.status == Status.SUPPRESSED and (entry.notice.duty is None or never_left)
    return is_suppressed and entry.notice.policy.category != "optional"


@requires(Permission.SEND_COPIES)
def send_missed(request: HttpRequest, key: UUID) -> HttpResponse:
    by = signed_in(request).actor
    ids = selectors.missed_by(key, MOST_AT_ONCE + 1)
    entries = entries_for(ids[:MOST_AT_ONCE], by, missed=True)
    sendable = {str(entry.notice.id): entry for entry in entries if not entry.obstacle}
    form = MissedForm(
        posted(request), initial={"notices": [pk for pk, entry in sendable.items() if _is_wanted(entry)]}
    )
    field = form.fields["notices"]
    assert isinstance(field, forms.ChoiceField)
    field.choices = [(pk, pk) for pk in sendable]
    if form.is_valid():
        with refusals_shown_on(form):
            arguments = form.arguments()
            chosen = [sendable[pk] for pk in arguments.pop("notices")]
            copies = actions.send_copies(
                {e.notice.id: e.open_channels[0] for e in chosen}, by=by, missed=True, **arguments
            )
            messages.success(request, f"{len(copies)} cop{pluralize(copies, 'y is,ies are')} queued.")
            return redirect("recipient", key)
    context = {
        "key": key,
        "form": form,
        "rows": [(entry, str(entry.notice.id) in form["notices"].value()) for entry in entries],
        "any_sendable": bool(sendable),
        "most": MOST_AT_ONCE if len(ids) > MOST_AT_ONCE else None,
    }
    return render(request, "recipients/missed.html", context)
