"""Shows approvers that an upgrade has changed how a revision's samples render, and lets them accept that."""

from functools import cached_property
from typing import Any

from django import forms

from notifications.accounts.models import Person
from notifications.content import rendered_samples
from notifications.content.languages import language_name
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals
from notifications.core.permissions import Permission
from templates_admin.comparison import word_diff
from templates_admin.views.base import RevisionActionView

_MOST_SHOWN = 30
_PARTS = {
    ("email", "subject"): "subject",
    ("email", "text"): "plain text",
    ("email", "html"): "HTML",
    ("email", "reply_to"): "address for replies",
    ("sms", "text"): "text message",
}


def summary(revision: Revision, person: Person) -> dict[str, Any]:
    """The context of `rendering_changes.html`."""
    record = rendered_samples.latest(revision.pk)
    # HTML last, since the plain text mostly shows the same change more readably.
    differences = sorted(rendered_samples.differences(record), key=lambda each: each.part == "html")
    shown = [
        (
            f"{each.sample}, {language_name(each.locale)}: {_PARTS.get((each.channel, each.part), each.part)}",
            each.part == "html",
            word_diff.as_html(word_diff.compare(each.before, each.after)),
        )
        for each in differences[:_MOST_SHOWN]
    ]
    return {
        "record": record,
        "was_approved": revision.signatures.filter(meaning=Meaning.APPROVED).exists(),
        "differences": shown,
        "not_shown": len(differences) - len(shown),
        "can_accept": not approvals.why_cannot_accept_rendering(revision, person),
    }


class AcceptView(RevisionActionView):
    permission = Permission.APPROVE_TEMPLATES
    template_name = "templates_admin/accept_rendering.html"
    heading, verb = "Accept how {object.title}, renders", "Accept"
    success_message = "How its samples render is on the record."

    @cached_property
    def fingerprint(self) -> str:
        return rendered_samples.fingerprint(rendered_samples.latest(self.object.pk))

    def get_obstacle(self) -> str:
        return approvals.why_cannot_accept_rendering(self.object, self.person)

    def get_state(self) -> object:
        return self.fingerprint

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(rendering=summary(self.object, self.person), **kwargs)

    def act(self, form: forms.Form) -> None:
        approvals.accept_rendering(self.object, seen=self.fingerprint, by=self.person)
