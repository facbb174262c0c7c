from django.db.models import Q, QuerySet

from notifications.accounts.models import ApiKey, Person
from notifications.accounts.roles import Role
from notifications.accounts.scopes import KeyScope
from notifications.core import clock
from notifications.core.filters import ChoiceFilter, FilterSet, TextFilter


class PeopleFilter(FilterSet):
    role = ChoiceFilter(label="Role", choices=Role.choices, method="filter_role")
    access = ChoiceFilter(
        label="Access", choices=[("on", "May sign in"), ("off", "Switched off")], method="filter_access"
    )

    class Meta:
        model = Person
        fields: list[str] = []

    def filter_role(self, people: QuerySet[Person], name: str, role: str) -> QuerySet[Person]:
        return people.filter(roles__contains=[role])

    def filter_access(self, people: QuerySet[Person], name: str, access: str) -> QuerySet[Person]:
        return people.filter(is_active=access == "on")


class KeyFilter(FilterSet):
    name = TextFilter(label="Name")
    scope = ChoiceFilter(
        label="Scope", choices=[(each, each) for each in KeyScope.values], method="filter_scope"
    )
    status = ChoiceFilter(
        label="Status",
        choices=[("active", "Active"), ("expired", "Expired"), ("revoked", "Revoked")],
        method="filter_status",
    )

    class Meta:
        model = ApiKey
        fields: list[str] = []

    def filter_scope(self, keys: QuerySet[ApiKey], name: str, scope: str) -> QuerySet[ApiKey]:
        return keys.filter(scopes__contains=[scope])

    def filter_status(self, keys: QuerySet[ApiKey], name: str, status: str) -> QuerySet[ApiKey]:
        revoked, lapsed = Q(revoked_at__isnull=False), Q(expires_at__lte=clock.now())
        return keys.filter(
            {"active": ~revoked & ~lapsed, "expired": ~revoked & lapsed, "revoked": revoked}[status]
        )
