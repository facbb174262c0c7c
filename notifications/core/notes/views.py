from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from notifications.core.action_views import ButtonView
from notifications.core.audit.models import AuditEvent
from notifications.core.notes import services
from notifications.core.permissions import Permission


class RevealNoteView(ButtonView):
    permission, repeatable = Permission.REVEAL, True

    def get_object(self) -> AuditEvent:
        return get_object_or_404(AuditEvent, pk=self.kwargs["pk"], has_note=True)

    def get_back_url(self) -> str:
        back = self.request.GET.get("back", "")
        return (
            back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else reverse("home")
        )

    def act(self, form: forms.Form) -> HttpResponse:
        note = services.reveal(self.object, by=self.actor)
        context = {"event": self.object, "text": note, "back": self.get_back_url()}
        return render(self.request, "console/revealed_note.html", context)
