"""Which of a template's data is a list or an object, as far as its contract and its samples show."""

from dataclasses import dataclass, replace
from typing import Any

from notifications.content.awkward import alternatives

_SINGLE = {"string", "number", "integer", "boolean"}


@dataclass(frozen=True)
class Shape:
    """One path in the data, with its schemas and its sample values. Tells a list or object from a single value."""

    contract: dict[str, Any]
    schemas: list[Any]
    samples: list[Any]

    @property
    def _alternatives(self) -> list[dict[str, Any]]:
        # By identity, or references that lead back to themselves would multiply at each step.
        forms = {id(form): form for schema in self.schemas for form in alternatives(schema, self.contract)}
        return list(forms.values())

    def field(self, name: str) -> "Shape":
        return replace(
            self,
            schemas=[
                form.get("properties", {}).get(name, form.get("additionalProperties"))
                for form in self._alternatives
            ],
            samples=[each.get(name) for each in self.samples if isinstance(each, dict)],
        )

    def item(self) -> "Shape":
        return replace(
            self,
            schemas=[form.get("items") for form in self._alternatives],
            samples=[item for each in self.samples if isinstance(each, list) for item in each],
        )

    @property
    def is_collection(self) -> bool:
        """False if it can also be a single value, since the wording may tell the two apart."""
        kinds = {
            "array" if isinstance(each, dict | list) else "string"
            for each in self.samples
            if each is not None
        }
        for form in self._alternatives:
            kind = form.get("type", "object" if {"properties", "items"} & form.keys() else [])
            kinds.update([kind] if isinstance(kind, str) else kind)
        return bool(kinds & {"array", "object"}) and not kinds & _SINGLE
