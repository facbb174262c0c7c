"""The list of legal holds, and the pages that place and release one."""

from typing import Any

from django.db.models import QuerySet

from notifications.core.action_views import ActionView
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.filters import FilterSet
from notifications.core.forms import ReasonForm
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission
from notifications.evidence.models import Hold
from notifications.recipients import holds
from notifications.recipients.forms import HoldForm


class HoldListView(ListView):
    permission, filterset_class, template_name = Permission.VIEW_AUDIT, FilterSet, "recipients/holds.html"

    @property
    def shows_released(self) -> bool:
        return "released" in self.request.GET

    def get_queryset(self) -> QuerySet[Hold]:
        return Hold.objects.filter(released_at__isnull=not self.shows_released)

    def get_rows(self, page: Page) -> list[Any]:
        reasons = read_ciphertexts(hold.event_id for hold in page.rows)
        return [(hold, reasons.get(hold.event_id, b"(erased)").decode()) for hold in page.rows]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(released=self.shows_released, **kwargs)


class PlaceHoldView(ActionView):
    permission, form_class, back = Permission.ADMINISTER, HoldForm, "holds"
    heading = verb = "Place a legal hold"
    consequence = "Nothing that it covers is purged or erased until it is released."
    success_message = "The hold is in force."

    def act(self, form: HoldForm) -> None:
        given = form.cleaned_data
        holds.place(given["scope"], given["target"], reason=given["reason"], by=self.actor)


class ReleaseHoldView(ActionView):
    permission, model, form_class, back = Permission.ADMINISTER, Hold, ReasonForm, "holds"
    heading = verb = "Release the hold"
    consequence = (
        "This hold is on {view.scope}. Whatever it has kept past its retention period is purged within minutes,"
        " unless another hold covers it."
    )
    kind, success_message = "danger", "The hold was released."

    @property
    def scope(self) -> str:
        return str(self.object.get_scope_display()).lower()

    def get_obstacle(self) -> str:
        return holds.ALREADY_RELEASED if self.object.released_at else ""

    def act(self, form: ReasonForm) -> None:
        holds.release(self.object.pk, reason=form.cleaned_data["reason"], by=self.actor)
