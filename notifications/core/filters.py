"""The base filter sets of the console's lists."""

from datetime import date, datetime, time, timedelta
from typing import Any

import django_filters
from django.db.models import QuerySet
from django.utils import timezone

from notifications.core.errors import Refused
from notifications.core.forms import DateField
from notifications.core.ids import first_id_at


class ChoiceFilter(django_filters.ChoiceFilter):
    """`choices` may be a function."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"empty_label": "Any", **kwargs})


class TextFilter(django_filters.CharFilter):
    """Only for names of things, never for a person or a note, since what is typed goes into the URL."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"max_length": 150, "lookup_expr": "icontains", **kwargs})


class DateFilter(django_filters.DateFilter):
    field_class = DateField


class FilterSet(django_filters.FilterSet):
    """Invalid filters match nothing. django-filter would leave them out, and so match more than was asked for."""

    data: Any
    queryset: QuerySet[Any]
    # The filters that come first on the page.
    field_order: list[str] = []

    def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
        super().__init__({} if data is None else data, *args, **kwargs)

    def get_form_class(self) -> Any:
        form_class: Any = super().get_form_class()
        form_class.field_order = self.field_order
        return form_class

    @property
    def qs(self) -> QuerySet[Any]:
        return super().qs if self.is_valid() else self.queryset.none()

    @property
    def values(self) -> dict[str, Any]:
        """The cleaned value of each valid filter."""
        self.is_valid()
        return dict(self.form.cleaned_data)

    @property
    def query(self) -> dict[str, str]:
        """The filters in use, for a link or a job's parameters."""
        return {name: self.data[name] for name in self.filters if self.data.get(name)}

    def check(self) -> None:
        """For a command or an export, which has no page on which to show the error."""
        for name, errors in self.errors.items():
            raise Refused(f"{name}: {errors[0]}")


class DatedFilterSet(FilterSet):
    """For rows whose ids sort by time. Days are in the reader's time zone."""

    since = DateFilter(label="From", method="filter_since")
    until = DateFilter(label="To", method="filter_until")

    def get_form_class(self) -> Any:
        form_class = super().get_form_class()
        others = [name for name in self.filters if name not in (*self.field_order, "since", "until")]
        form_class.field_order = [*self.field_order, *others]
        return form_class

    def filter_since(self, rows: QuerySet[Any], name: str, day: date) -> QuerySet[Any]:
        return rows.filter(id__gte=first_id_at(start_of(day)))

    def filter_until(self, rows: QuerySet[Any], name: str, day: date) -> QuerySet[Any]:
        return rows.filter(id__lt=first_id_at(start_of(day + timedelta(days=1)))) if day < date.max else rows


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())
