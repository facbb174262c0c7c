from django.db.models import QuerySet

from notifications.content.selectors import template_choices
from notifications.core.filters import ChoiceFilter, DatedFilterSet, TextFilter
from notifications.mailings import selectors
from notifications.mailings.models import Mailing

_TO_CONFIRM = "to_confirm"


class MailingFilter(DatedFilterSet):
    name = TextFilter(label="Name", method="filter_name")
    template = ChoiceFilter("template__key", label="Template", choices=template_choices)
    status = ChoiceFilter(
        label="Status",
        choices=[(_TO_CONFIRM, "Awaiting confirmation"), *Mailing.State.choices],
        method="filter_status",
    )

    class Meta:
        model = Mailing
        fields: list[str] = []

    def filter_name(self, mailings: QuerySet[Mailing], name: str, text: str) -> QuerySet[Mailing]:
        return selectors.named(mailings, text)

    def filter_status(self, mailings: QuerySet[Mailing], name: str, status: str) -> QuerySet[Mailing]:
        if status == _TO_CONFIRM:
            return mailings.filter(id__in=selectors.unconfirmed_uploads().values("mailing_id"))
        return mailings.filter(state=status)
