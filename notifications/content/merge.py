"""Three-way merge of a template's document, by box: one subject, one body, one policy setting, one sample value.

A document is turned into a tree. Its leaves are the boxes, each as JSON text. Its branches group the boxes that are
removed together, such as those of one language. A box or branch that a document lacks is None.
The tree leaves out `shared`, which is no part of a draft.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from notifications.content.document import Document, digest

Path = tuple[str, ...]
Node = dict[str, Any] | bytes | None

_SINGLE_BOXES = (
    "default_locale",
    "layout",
    "shared_layout",
    "approvers",
    "named_approvers",
    "caller_attachments",
)
_FIELD_KEYWORDS = ("properties", "required")


@dataclass(frozen=True)
class Conflict:
    """A box that both sides changed, or a branch that one removed while the other changed it."""

    path: Path
    mine: Node
    theirs: Node

    @property
    def key(self) -> str:
        """Depends on their value, so a choice between the two is void once they change it again."""
        return digest([self.path, repr(self.theirs)])[:16]


def merge(
    base: Document | None, mine: Document, theirs: Document, *, keep_theirs: Collection[str] = ()
) -> tuple[dict[str, Any], list[Conflict]]:
    """Apply my changes from `base` to theirs. Return the content for `Document.parse`, and the conflicts.

    A conflict takes my side unless its key is in `keep_theirs`. Without a base, every difference is a conflict.
    """
    conflicts = []

    def merge_node(path: Path, old: Node, my: Node, their: Node) -> Node:
        if my == their or (base and my == old):
            return their
        if base and their == old:
            return my
        if isinstance(my, dict) and isinstance(their, dict):
            old = old if isinstance(old, dict) else {}
            # Order shows in the editor: a renamed field keeps its row, and the first sample is the example.
            keys = {**my, **their} if list(their) == list(old) else {**their, **my}
            children = {k: merge_node((*path, k), old.get(k), my.get(k), their.get(k)) for k in keys}
            return {key: child for key, child in children.items() if child is not None}
        conflicts.append(conflict := Conflict(path, my, their))
        return their if conflict.key in keep_theirs else my

    tree = merge_node((), _to_tree(base) if base else None, _to_tree(mine), _to_tree(theirs))
    assert isinstance(tree, dict)
    return _from_tree(tree, theirs, mine), conflicts


def changed_paths(before: Document, after: Document) -> list[Path]:
    def differences(path: Path, old: Node, new: Node) -> Iterator[Path]:
        if isinstance(old, dict) and isinstance(new, dict):
            for key in {**new, **old}:
                yield from differences((*path, key), old.get(key), new.get(key))
        elif old != new:
            yield path

    return list(differences((), _to_tree(before), _to_tree(after)))


def boxes_in(node: Node, path: Path) -> Iterator[tuple[Path, Any]]:
    """The path and value of each box in this node."""
    if isinstance(node, dict):
        for key, child in node.items():
            yield from boxes_in(child, (*path, key))
    elif node is not None:
        yield path, orjson.loads(node)


def _dump(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: orjson.dumps(value) for key, value in values.items()}


def _load(boxes: Mapping[str, bytes]) -> dict[str, Any]:
    return {key: orjson.loads(box) for key, box in boxes.items()}


def _to_tree(document: Document) -> dict[str, Any]:
    content = document.model_dump(mode="json")
    files: dict[str, dict[str, Any]] = {}
    for file in content.get("attachments", ()):
        files.setdefault(file["locale"] or "", {})[file["name"].casefold()] = file
    languages = {
        locale: {
            **{channel: _dump(_non_empty(parts or {})) for channel, parts in channels.items()},
            "attachments": _dump(files.pop(locale, {})),
            "omitted_fields": _dump(dict.fromkeys(document.omitted_fields.get(locale, ()), True)),
        }
        for locale, channels in content["wording"].items()
    }
    fields = {name: {"schema": orjson.dumps(schema)} for name, schema in document.fields.items()}
    for name in document.required_fields:
        fields.setdefault(name, {})["required"] = b"true"
    return {
        **_dump({name: getattr(document, name) for name in _SINGLE_BOXES}),
        "wording": languages,
        "attachments": _dump(
            {f"{locale}/{name}": file for locale, named in files.items() for name, file in named.items()}
        ),
        "images": _dump({image["name"].casefold(): image for image in content.get("images", ())}),
        "fields": fields,
        "contract": _dump({k: v for k, v in document.contract.items() if k not in _FIELD_KEYWORDS}),
        "samples": {title: _dump(data) for title, data in content["samples"].items()},
        "sender": _dump(content["sender"]),
        "policy": _dump(content["policy"]),
    }


def _non_empty(parts: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in parts.items() if text}


def _from_tree(tree: dict[str, Any], theirs: Document, mine: Document) -> dict[str, Any]:
    """The order of attachments and of required fields is under the hash, so it is taken from the two sides."""
    groups = [tree["attachments"], *(language["attachments"] for language in tree["wording"].values())]
    files = [file for group in groups for file in _load(group).values()]
    file_order = [(file.locale, file.name.casefold()) for file in (*theirs.attachments, *mine.attachments)]
    fields = {name: _load(boxes) for name, boxes in tree["fields"].items()}
    properties = {name: field["schema"] for name, field in fields.items() if "schema" in field}
    required = [
        name
        for name in dict.fromkeys([*theirs.required_fields, *mine.required_fields])
        if "required" in fields.get(name, ())
    ]
    contract = _load(tree["contract"])
    for keyword, value in zip(_FIELD_KEYWORDS, (properties, required), strict=True):
        if value or keyword in theirs.contract:
            contract[keyword] = value
    return {
        **_load({name: tree[name] for name in _SINGLE_BOXES}),
        "wording": {
            locale: {channel: _load(language[channel]) or None for channel in ("email", "sms")}
            for locale, language in tree["wording"].items()
        },
        "attachments": sorted(files, key=lambda f: file_order.index((f["locale"], f["name"].casefold()))),
        "images": _in_order(list(_load(tree["images"]).values()), theirs, mine),
        "omitted_fields": {
            locale: list(language["omitted_fields"]) for locale, language in tree["wording"].items()
        },
        "contract": contract,
        "samples": {title: _load(data) for title, data in tree["samples"].items()},
        "sender": _load(tree["sender"]),
        "policy": _load(tree["policy"]),
    }


def _in_order(images: list[dict[str, Any]], *sides: Document) -> list[dict[str, Any]]:
    """By name, unless they are one side's images, whose order a file may have chosen."""
    names = sorted(image["name"] for image in images)
    orders = ([image.name for image in side.images] for side in sides)
    order = next((each for each in orders if sorted(each) == names), names)
    return sorted(images, key=lambda image: order.index(image["name"]))
