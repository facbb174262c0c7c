"""The list of legal holds, and the pages that place and release one."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse

from notifications.core.action_views import CHANGED, ActionView
from notifications.core.audit import services as audit
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.filters import FilterSet
from notifications.core.forms import ReasonForm
from notifications.core.ids import parse_id
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission
from notifications.core.submissions import hash_state
from notifications.evidence.models import Hold
from notifications.ledger.recipients import Recipient
from notifications.recipients import holds
from notifications.recipients.coverage import Coverage
from notifications.recipients.forms import HoldForm
from notifications.recipients.previews import Preview
from notifications.recipients.views.privacy import choices, with_ticks


class HoldListView(ListView):
    permission, filterset_class, template_name = Permission.VIEW_AUDIT, FilterSet, "recipients/holds.html"

    @property
    def shows_released(self) -> bool:
        return "released" in self.request.GET

    def get_queryset(self) -> QuerySet[Hold]:
        return Hold.objects.filter(released_at__isnull=not self.shows_released)

    def get_rows(self, page: Page) -> list[Any]:
        reasons = read_ciphertexts(hold.event_id for hold in page.rows)
        described = holds.describe(page.rows)
        return [(each, reasons.get(each.hold.event_id, b"(erased)").decode()) for each in described]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(released=self.shows_released, **kwargs)


class PlaceHoldView(ActionView):
    """A hold on a recipient is first shown, with what it would cover. `?recipient=KEY` starts there."""

    permission, back, template_name = Permission.ADMINISTER, "holds", "recipients/place_hold.html"
    heading = verb = "Place a legal hold"
    consequence = "Nothing that it covers is purged or erased until it is released."

    def get_object(self) -> Coverage | None:
        key = parse_id(self.request.GET.get("recipient", ""))
        return Coverage((Recipient(key),)) if key else None

    def get_form_class(self) -> type[ReasonForm]:
        return ReasonForm if self.object else HoldForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        given = getattr(kwargs["form"], "cleaned_data", {})
        if coverage := self.object or given.get("coverage"):
            audit.record_lookup(self.actor, [each.key for each in coverage.chosen], audit.Via.PRIVACY)
            kwargs["shown"] = _shown(coverage)
            if self.request.POST.get("shown") == kwargs["shown"]:
                coverage = with_ticks(coverage, self.request.POST)
            kwargs |= choices(Preview(coverage), self.request)
        return super().get_context_data(**kwargs)

    def act(self, form: ReasonForm) -> HttpResponse | None:
        given, shown = form.cleaned_data, self.request.POST.get("shown", "")
        if not (coverage := self.object or given.get("coverage")):
            placed = [holds.place(given["scope"], given["target"], reason=given["reason"], by=self.actor)]
        elif shown == _shown(coverage):
            ticked = with_ticks(coverage, self.request.POST)
            placed = holds.place_on(ticked, reason=given["reason"], by=self.actor)
        else:
            return self.refuse(form, CHANGED) if shown.startswith(coverage.path) else self.show_form(form)
        for each in holds.describe(placed):
            messages.add_message(
                self.request, messages.SUCCESS if each.covers else messages.WARNING, str(each)
            )
        return None


def _shown(coverage: Coverage) -> str:
    """The recipient and their addresses. A hold covers later notices too, so those make no preview stale."""
    return f"{coverage.path}:{hash_state(coverage.keys)['']}"


class ReleaseHoldView(ActionView):
    permission, model, form_class, back = Permission.ADMINISTER, Hold, ReasonForm, "holds"
    heading = verb = "Release the hold"
    consequence = (
        "This hold is on {view.label}. Whatever it has kept past its retention period is purged within minutes,"
        " unless another hold covers it."
    )
    kind, success_message = "danger", "The hold was released."

    @property
    def label(self) -> str:
        return holds.labels([self.object])[self.object]

    def get_obstacle(self) -> str:
        return holds.ALREADY_RELEASED if self.object.released_at else ""

    def act(self, form: ReasonForm) -> None:
        holds.release(self.object.pk, reason=form.cleaned_data["reason"], by=self.actor)
