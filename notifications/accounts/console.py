from collections.abc import Iterable

from notifications.accounts.models import Person


def person_names(ids: Iterable[str]) -> dict[str, str]:
    people = Person.objects.filter(pk__in=[each for each in ids if each.isdecimal()])
    return {str(pk): name for pk, name in people.values_list("pk", "name")}
