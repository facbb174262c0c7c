"""Lifting one suppression, the ticked ones, all that match the filters, or those of a list of addresses."""

from functools import cached_property
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.core.action_views import ActionView
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.core.labels import REASONS
from notifications.core.permissions import Permission
from notifications.suppression import manual, selectors, services
from notifications.suppression.filters import SuppressionFilter
from notifications.suppression.forms import LiftAddressesForm, LiftForm, LiftMatchingForm, LiftOneForm
from notifications.suppression.models import Suppression

# More than this are lifted by a long job.
MOST_LIFTED_WHILE_WAITING = 1000
_CONSEQUENCE = (
    "Once an address has no ground left, new notices are sent again; earlier ones are not resent by themselves. "
    + services.PROVIDER_MAY_STILL_BLOCK
)
_UNDOES = "This undoes what the import added, and nothing else. A corrected file can add its rows again."
_DIFFERS = "Nothing was lifted, because this is no longer what the preview showed. Check it, then try again."


def _counted(number: int) -> str:
    return f"{number:,} suppression{pluralize(number)}"


def _preview(grounds: QuerySet[Suppression], counts: dict[str, int], *, undo: bool = False) -> dict[str, Any]:
    """The page's context for lifting these grounds, of which `counts` are the suppressions by reason."""
    total = sum(counts.values())
    return {
        "heading": f"Lift {_counted(total)}?",
        "consequence": f"{_UNDOES} {_CONSEQUENCE}" if undo else _CONSEQUENCE,
        "counts": counts.items(),
        "undo": undo,
        "staying": selectors.count_addresses(selectors.left_by(grounds)),
        "overrules_a_request": any(reason in counts for reason in services.RECIPIENT_REQUESTS),
        "verb": f"Lift {_counted(total)}",
        "kind": "danger",
    }


class _LiftView(ActionView):
    permission = Permission.CHANGE_SUPPRESSIONS
    template_name = "suppression/lift.html"
    back = "suppressions"
    heading, consequence = "Lift suppressions", _CONSEQUENCE
    advice = manual.AFTER_LIFTING_MANY

    @cached_property
    def newest(self) -> UUID:
        """The newest ground when the page was opened. One that arrives later is never lifted."""
        seen = parse_id(self.request.POST.get("newest", ""))
        return seen or Suppression.objects.values_list("id", flat=True).last() or UUID(int=0)

    def get_initial(self) -> dict[str, Any]:
        return {"newest": self.newest}

    def report(self, lifted: list[UUID]) -> None:
        if not lifted:
            raise Refused(manual.NOTHING_LIFTED)
        number = selectors.count_suppressions(selectors.with_ids(lifted))
        messages.success(
            self.request, f"Lifted {_counted(number)}. {manual.still_suppressed(lifted)}{self.advice}"
        )


class LiftOneView(_LiftView):
    model = Suppression
    back = "suppression"
    heading, verb = "Lift this suppression?", "Lift suppression"
    advice = services.PROVIDER_MAY_STILL_BLOCK

    @cached_property
    def chosen(self) -> QuerySet[Suppression]:
        return manual.chosen_grounds([self.object.id]).filter(id__lte=self.newest)

    @cached_property
    def others(self) -> QuerySet[Suppression]:
        return selectors.left_by(self.chosen).filter(id__lte=self.newest).order_by("id")

    def get_form_class(self) -> type[LiftForm]:
        return LiftOneForm if self.others else LiftForm

    def get_obstacle(self) -> str:
        return "This has already been lifted." if self.object.lifted_at else ""

    def get_state(self) -> object:
        return self.others

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        consequence = f"It was added because {REASONS[self.object.reason]}. {_CONSEQUENCE}"
        return super().get_context_data(consequence=consequence, left=self.others, **kwargs)

    def act(self, form: LiftForm) -> None:
        grounds = self.chosen | self.others if form.cleaned_data.get("everything") else self.chosen
        self.report(manual.lift_grounds(grounds, note=form.cleaned_data["reason"], by=self.actor))


class _BulkLiftView(_LiftView):
    """Its page previews what the query string selects."""

    form_class: type[LiftForm] = LiftForm

    def get_grounds(self) -> QuerySet[Suppression]:
        raise NotImplementedError

    def is_undo(self) -> bool:
        return bool(self.import_id)

    @cached_property
    def import_id(self) -> UUID | None:
        """Lifting from an import's own list undoes that much of the import."""
        return parse_id(self.request.GET.get("import_id", ""))

    @cached_property
    def counts(self) -> dict[str, int]:
        return selectors.count_by_reason(self.get_grounds())

    def get_state(self) -> object:
        return [self.counts]

    def get_obstacle(self) -> str:
        if self.counts:
            return ""
        return manual.NOTHING_LIFTED if self.request.POST else "No active suppression is selected."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        preview = _preview(self.get_grounds(), self.counts, undo=self.is_undo()) if self.counts else {}
        return super().get_context_data(**preview, **kwargs)


class LiftSelectedView(_BulkLiftView):
    def get_grounds(self) -> QuerySet[Suppression]:
        ids = [key for text in self.request.GET.getlist("id") if (key := parse_id(text))]
        grounds = manual.chosen_grounds(ids).filter(id__lte=self.newest)
        return grounds.filter(import_id=self.import_id) if self.import_id else grounds

    def is_undo(self) -> bool:
        grounds = self.get_grounds()
        return super().is_undo() or len(manual.undone_among(grounds)) == grounds.count()

    def act(self, form: LiftForm) -> None:
        grounds, note = self.get_grounds(), form.cleaned_data["reason"]
        if self.import_id:
            self.report(manual.lift_grounds(grounds, note=note, by=self.actor, undo=True))
        else:
            self.report(manual.lift_chosen(grounds, note=note, by=self.actor))


class LiftMatchingView(_BulkLiftView):
    form_class = LiftMatchingForm

    @cached_property
    def filters(self) -> SuppressionFilter:
        return SuppressionFilter(self.request.GET)

    def get_back_url(self) -> str:
        return reverse("suppressions", query=self.request.GET)

    def get_success_url(self) -> str:
        return reverse("suppressions")

    def get_grounds(self) -> QuerySet[Suppression]:
        if not self.filters.is_valid() or self.filters.values["state"] == "lifted":
            return Suppression.objects.none()
        return manual.liftable_grounds(self.filters.values, self.newest)

    def act(self, form: LiftForm) -> HttpResponse | None:
        filters, note = self.filters.values, form.cleaned_data["reason"]
        ids = list(
            manual.liftable(filters, self.newest).values_list("id", flat=True)[
                : MOST_LIFTED_WHILE_WAITING + 1
            ]
        )
        if len(ids) > MOST_LIFTED_WHILE_WAITING:
            return redirect("job", manual.start_lift(filters, self.newest, note=note, by=self.person).id)
        self.report(manual.lift_matches(ids, filters, self.newest, note=note, by=self.actor))
        return None


class LiftAddressesView(_LiftView):
    """The first post shows a preview. The second lifts, if it would still lift the same grounds."""

    form_class = LiftAddressesForm
    verb = "Preview"
    extra_context = {"in_place": True}

    def act(self, form: LiftAddressesForm) -> HttpResponse | None:
        ids = sorted(manual.active_ids(form.cleaned_data["addresses"], form.cleaned_data["reason"]))
        if not ids:
            raise Refused("No active suppression matches these addresses.", field="addresses")
        grounds, digest = selectors.with_ids(ids), sha256(b"".join(key.bytes for key in ids)).hexdigest()
        if form.cleaned_data["previewed"] == digest:
            self.report(manual.lift_grounds(grounds, note=form.cleaned_data["note"], by=self.actor))
            return None
        previewed = LiftAddressesForm({**self.request.POST.dict(), "previewed": digest})
        if form.cleaned_data["previewed"]:
            previewed.add_error(None, _DIFFERS)
        return self.show_form(previewed, **_preview(grounds, selectors.count_by_reason(grounds)))
