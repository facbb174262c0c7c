"""Names for a draft's boxes, and the form that asks which side of each conflict to keep."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django import forms

from notifications.content import merge
from notifications.content.attachments import spell_size
from notifications.content.document import FixedFile
from notifications.content.languages import language_name
from notifications.content.models import Template
from notifications.content.services.drafts import Side
from templates_admin import field_types
from templates_admin.comparison import word_diff
from templates_admin.forms.policy import PolicyForm
from templates_admin.preview import describe_file, part_name

_PREFIX = "keep_"
_RECENT_VERSIONS = 100


def box_name(path: merge.Path) -> str:
    match path:
        case ["wording", locale]:
            return f"The language {language_name(locale)}"
        case ["wording", locale, "attachments", name]:
            return f"Attachment “{name}” ({language_name(locale)})"
        case ["wording", locale, "omitted_fields", name]:
            return f"Whether “{name}” is left out on purpose ({language_name(locale)})"
        case ["attachments", key]:
            return f"Attachment “{key.partition('/')[2]}”"
        case ["images", name]:
            return f"Image “{name}”"
        case ["shared_layout"]:
            return "Shared layout"
        case ["named_approvers"]:
            return "Who may approve"
        case ["fields", name, "required"]:
            return f"Whether “{name}” is required"
        case ["fields", name, *_]:
            return f"Data field “{name}”"
        case ["samples", title]:
            return f"Sample “{title}”"
        case ["samples", title, name]:
            return f"“{name}” in the sample “{title}”"
        case ["contract", keyword]:
            return f"Data fields: {keyword}"
        case ["policy", name]:
            field = PolicyForm.base_fields.get(name)
            return str(field.label) if field else name.replace("_", " ").capitalize()
    return part_name(".".join(path))


def _as_text(path: merge.Path, value: Any) -> str:
    if path[0] == "attachments" or (path[0], path[-2:-1]) == ("wording", ("attachments",)):
        return f"{describe_file(FixedFile(**value))}, SHA-256 {value['sha256'][:12]}"
    if path[0] == "images":
        return f"{value['name']} ({spell_size(value['size'])}), SHA-256 {value['sha256'][:12]}"
    if path[0] == "fields" and path[-1] == "schema":
        return f"{field_types.KINDS[field_types.kind_of(value)].label} {field_types.further_rules(value)}".strip()
    if isinstance(value, dict) and path[0] == "policy":
        return " to ".join(value.values())
    if isinstance(value, list) and path[0] in ("policy", "named_approvers"):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else "" if value is None else field_types.as_json(value)


def _node_text(node: merge.Node, path: merge.Path) -> str:
    """A box's value, or every box of a branch under its name."""
    return "\n\n".join(
        _as_text(box, value) if box == path else f"{box_name(box)}:\n{_as_text(box, value)}"
        for box, value in merge.boxes_in(node, path)
    )


def posted_choices(data: Mapping[str, Any]) -> dict[str, Side]:
    """By conflict key. They are read before the conflicts are known, since only the save finds those."""
    return {
        name.removeprefix(_PREFIX): data[name]
        for name in data
        if name.startswith(_PREFIX) and data[name] in ("mine", "theirs")
    }


class ShownConflict(NamedTuple):
    name: str
    author: str
    theirs: str
    mine: str
    diff: str
    choice: forms.BoundField


class ConflictForm(forms.Form):
    """Neither side is chosen at first, so sending the page again as it stands saves nothing."""

    def __init__(self, template: Template, conflicts: list[merge.Conflict], data: Mapping[str, Any]) -> None:
        super().__init__(initial={f"{_PREFIX}{key}": side for key, side in posted_choices(data).items()})
        self.template, self.conflicts = template, conflicts
        for conflict in conflicts:
            self.fields[_PREFIX + conflict.key] = forms.ChoiceField(
                label=f"What to keep: {box_name(conflict.path)}",
                widget=forms.RadioSelect,
                choices=[("theirs", "Keep theirs"), ("mine", "Use mine, as it stands below")],
            )

    def rows(self) -> Iterator[ShownConflict]:
        for conflict in self.conflicts:
            theirs, mine = (_node_text(node, conflict.path) for node in (conflict.theirs, conflict.mine))
            diff = word_diff.as_html(word_diff.compare(theirs, mine)) if theirs and mine else ""
            name, choice = box_name(conflict.path), self[_PREFIX + conflict.key]
            yield ShownConflict(name, self._last_author(conflict.path), theirs, mine, diff, choice)

    def _last_author(self, path: merge.Path) -> str:
        """Who last changed this box, unless it came back from a revision or was pushed from a file."""
        current = self.template.draft_versions.filter(revision=None).order_by("-number")
        for name, changed in current.values_list("saved_by__name", "changed_paths")[:_RECENT_VERSIONS]:
            if any(tuple(other[: len(path)]) == path[: len(other)] for other in changed):
                return name
        return ""
