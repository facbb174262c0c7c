"""Lets an app take part in work that a lower app runs, such as verification or erasure."""

from collections import UserDict
from collections.abc import Iterator
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import autodiscover_modules

ItemT = TypeVar("ItemT")


class Registry(UserDict[str, ItemT]):
    """Items by name. On first use it imports the module called `module` from every app, which adds its own.

    It raises while a `required` name is missing, so that the work fails rather than skip part of the record.
    """

    def __init__(self, module: str, *, required: tuple[str, ...]) -> None:
        super().__init__()
        self._module, self._required, self._is_loaded = module, required, False

    def register(self, name: str, item: ItemT) -> None:
        if name in self.data:
            raise ImproperlyConfigured(f"“{name}” is registered twice for {self._module}.")
        self.data[name] = item

    def _complete(self) -> dict[str, ItemT]:
        if not self._is_loaded:
            autodiscover_modules(self._module)
            self._is_loaded = True
        if missing := [name for name in self._required if name not in self.data]:
            raise ImproperlyConfigured(f"No app's {self._module}.py registers {', '.join(missing)}.")
        return self.data

    def __getitem__(self, name: str) -> ItemT:
        return self.data[name] if name in self.data else self._complete()[name]

    def __contains__(self, name: object) -> bool:
        return name in self._complete()

    def __iter__(self) -> Iterator[str]:
        return iter(self._complete())

    def __len__(self) -> int:
        return len(self._complete())
