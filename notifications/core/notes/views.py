from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from notifications.core.action_views import ButtonView
from notifications.core.notes import selectors, services
from notifications.core.permissions import Permission


class RevealNoteView(ButtonView):
    permission, repeatable = Permission.REVEAL, True

    def get_object(self) -> selectors.Note:
        if note := selectors.find(self.kwargs["pk"]):
            return note
        raise Http404

    def get_back_url(self) -> str:
        back = self.request.GET.get("back", "")
        return (
            back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else reverse("home")
        )

    def act(self, form: forms.Form) -> HttpResponse:
        services.record_reveal(self.object, by=self.actor)
        context = {"note": self.object, "back": self.get_back_url()}
        return render(self.request, "console/revealed_note.html", context)
