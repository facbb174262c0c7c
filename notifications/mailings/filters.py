from django.db.models import QuerySet

from notifications.content.selectors import template_choices
from notifications.core.forms import DatedFilter, choice_filter, text_filter
from notifications.mailings import selectors
from notifications.mailings.models import Mailing

_TO_CONFIRM = "to_confirm"


class Filters(DatedFilter):
    name = text_filter("Name")
    template = choice_filter("Template", template_choices)
    status = choice_filter("Status", [(_TO_CONFIRM, "Awaiting confirmation"), *Mailing.State.choices])

    field_order = ["name", "template", "status"]

    def mailings(self) -> QuerySet[Mailing]:
        if not self.is_valid():
            return Mailing.objects.none()
        found = Mailing.objects.filter(name__icontains=self.cleaned_data["name"])
        if key := self.cleaned_data["template"]:
            found = found.filter(template__key=key)
        if (status := self.cleaned_data["status"]) == _TO_CONFIRM:
            found = found.filter(id__in=selectors.unconfirmed_uploads().values("mailing_id"))
        elif status:
            found = found.filter(state=status)
        return self.within_dates(found)
