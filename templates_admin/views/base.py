"""What the template pages share: finding a template or revision by its URL, and the base views of their forms."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse

from notifications.content import integrity
from notifications.content.models import Meaning, Revision, Template
from notifications.content.notes import notes_on
from notifications.content.services import releases
from notifications.content.services.templates import RESERVED_PREFIX
from notifications.core.action_views import ActionView
from notifications.core.encryption.records import read_ciphertexts


def _apply_proof(template: Template) -> Template:
    """Take the release from the template's proof, so that no page shows a forged release as the one in use."""
    report = integrity.of_template(template.pk)
    report.statement.release.apply_to(template)
    template.built_in = report.statement.built_in
    if template.released_id and report.fault_of(template.released_id):
        template.released = None
    return template


def find_template(key: str) -> Template:
    releases.record_due()
    return _apply_proof(get_object_or_404(Template.objects.exclude(key__startswith=RESERVED_PREFIX), key=key))


def find_revision(key: str, number: int) -> Revision:
    releases.record_due()
    found = get_object_or_404(Revision.objects.select_related("template"), template__key=key, number=number)
    _apply_proof(found.template)
    return found


def revision_url(revision: Revision) -> str:
    return reverse("revision", args=[revision.template.key, revision.number])


def change_request_context(revision: Revision | None) -> dict[str, Any]:
    """For `change_request.html`: what an approver asked to have changed in this revision."""
    if not revision:
        return {}
    request = revision.signatures.filter(meaning=Meaning.CHANGES_REQUESTED).first()
    comment = request and notes_on([revision])[revision.pk].of_signers.get(request.person_id)
    return {"sent_back": request, "sent_back_comment": comment, "sent_back_to": f"revision {revision.number}"}


def withdrawal_reason(revision: Revision | None) -> str:
    if not (revision and revision.is_withdrawn):
        return ""
    return b"".join(read_ciphertexts([revision.withdrawal.note_id]).values()).decode()


class TemplateActionView(ActionView):
    """A form about the template that the URL names."""

    object: Template

    def get_object(self) -> Template:
        return find_template(self.kwargs["key"])

    def get_back_url(self) -> str:
        return reverse("template", args=[self.kwargs["key"]])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(template=self.object, **kwargs)


class RevisionActionView(ActionView):
    """A form about the revision that the URL names."""

    object: Revision
    back = "revision"

    def get_object(self) -> Revision:
        return find_revision(self.kwargs["key"], self.kwargs["number"])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            **{"revision": self.object, "template": self.object.template} | kwargs
        )
