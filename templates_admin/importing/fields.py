"""Works out a contract and a sample from how wording uses its fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

# Where an object lacks one of these, Liquid gives something else in its place.
_BUILT_IN = ("size", "first")
_EMAIL = re.compile(r"e.?mail(.?address)?$", re.IGNORECASE)


def words_of(name: str) -> list[str]:
    """Of `FirstName`, `first_name` or `First name`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@dataclass(eq=False)
class Field:
    name: str = ""
    parent: "Field | None" = None
    children: dict[str, "Field"] = field(default_factory=dict)
    # Set for a list.
    item: "Field | None" = None
    is_printed: bool = False
    is_tested: bool = False
    is_needed: bool = False
    # If it stands in a link, that link's text before it.
    link_before: str | None = None

    def child(self, name: str) -> "Field":
        return self.children.setdefault(name, Field(name, self))

    def each(self) -> "Field":
        self.item = self.item or Field(self.name, self)
        return self.item

    def with_parents(self) -> Iterator["Field"]:
        yield self
        if self.parent:
            yield from self.parent.with_parents()

    def need(self, guard: "Field | None") -> None:
        """It is printed wherever `guard` is given. A guard of None is a condition that says nothing of the data."""
        for step in self.with_parents():
            if step.parent and guard in list(step.parent.with_parents()):
                step.is_needed = True

    @property
    def is_list(self) -> bool:
        return bool(self.item) or (self.parent is not None and self.children.keys() == {"length"})

    @property
    def is_object(self) -> bool:
        return bool(self.children) and not self.is_list

    @property
    def is_count(self) -> bool:
        return self.name == "length" and self.parent is not None and self.parent.is_list

    @property
    def is_required(self) -> bool:
        is_built_in = self.name in _BUILT_IN and bool(self.parent and self.parent.parent)
        return is_built_in or (self.is_needed and not (self.is_list and self.is_tested))

    def schema(self, *, loose: bool) -> dict[str, Any]:
        """`loose` takes whatever a program may have sent to Handlebars, such as a number for a text."""

        def of_type(kind: str) -> dict[str, Any]:
            return {"type": [kind, "null"] if loose and self.is_tested else kind}

        if self.is_list:
            return of_type("array") | ({"items": self.item.schema(loose=loose)} if self.item else {})
        if self.children or not self.parent:
            required = [name for name, child in self.children.items() if child.is_required]
            properties = {name: child.schema(loose=loose) for name, child in self.children.items()}
            return (
                of_type("object") | {"properties": properties} | ({"required": required} if required else {})
            )
        if not self.is_printed:
            return {"type": "boolean"} if self.is_tested and not loose else {}
        if self.is_tested and loose:
            return {"type": ["string", "number", "boolean", "null"]}
        if self.link_before == "":
            return {"type": "string", "format": "uri"}
        return {"type": ["string", "number"] if loose else "string"}

    def sample(self) -> Any:
        if self.is_list:
            return [self.item.sample() if self.item else "Sample"] * 2
        if self.children or not self.parent:
            return {name: child.sample() for name, child in self.children.items()}
        return self._sample_text() if self.is_printed else True

    def _sample_text(self) -> str:
        before = self.link_before
        if before == "":
            return "https://example.com"
        if before == "tel:":
            return "+12025550100"
        if before and before.endswith(("//", "@")):
            return "example.com"
        if before == "mailto:" or _EMAIL.search(self.name):
            return "sample@example.com"
        return "sample" if before else " ".join(["Sample", *words_of(self.name)])
