"""Turns Handlebars, and Postmark's Mustachio, into Liquid with the same meaning."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from notifications.content.contract import MAX_DEPTH
from templates_admin.importing.fields import Field, words_of
from templates_admin.importing.handlebars_syntax import Block, Node, Piece, Tag, parse
from templates_admin.importing.report import Report

_STEP = r"""(?:\[[^\]"{}%]+\]|[\w$-]+)"""
_PATH = re.compile(
    rf"(?P<up>(?:\.\./)*)(?P<own>(?:this|@root|\.)(?:[./]|$))?(?P<steps>{_STEP}(?:[./]{_STEP})*)?"
)
_BLOCK = re.compile(
    r"(?:(if|unless|each|with)\s+)?(\S*\[.*\]\S*|\S+)(?:\s+as\s*\|\s*(\w+)(?:\s+(\w+))?\s*\|)?"
)
_LOOP_VALUE = re.compile(r"@((?:\.\./)*)(index|first|last)")
_LIQUID_NAME = re.compile(r"[^\W\d][\w-]*")
_LIQUID_WORDS = {
    *(
        "true",
        "false",
        "nil",
        "null",
        "empty",
        "blank",
        "and",
        "or",
        "contains",
        "not",
        "in",
        "offset",
        "limit",
    ),
    *("reversed", "cols", "continue", "with", "for", "as", "if", "else", "required"),
}
_OPENS_LIQUID = re.compile(r"\{(?=[{%]|\Z)")


class _Unconvertible(Exception):
    """Its message follows the tag in a sentence."""


@dataclass(frozen=True)
class _Value:
    liquid: str
    # None for a loop's counter.
    field: Field | None = None


@dataclass(frozen=True)
class _Scope:
    # What `this` is, last, after what `../` reaches.
    contexts: tuple[_Value, ...]
    # The field that the innermost condition shows to be given.
    guard: Field | None
    loops: tuple[str, ...] = ()
    # What `as |item index|` has named. A number is the depth of the loop whose counter it is.
    names: Mapping[str, _Value | int] = field(default_factory=dict)
    is_inverted: bool = False


class Converter:
    """`refused` says why some tags cannot stay where they are, and `links` what precedes those in a link."""

    def __init__(
        self, report: Report, *, loose: bool, refused: Mapping[Tag, str], links: Mapping[Tag, str]
    ) -> None:
        self.report, self.loose, self.refused, self.links = report, loose, refused, links
        self.data = Field()

    def convert(self, *parts: Iterable[Piece]) -> list[str]:
        """The Liquid of each part. Their text must be safe as Liquid already."""
        trees, scope = [parse(part) for part in parts], _Scope((_Value("", self.data),), self.data)
        # How a field is written depends on all of its uses, so a first pass only collects those.
        report, self.report = self.report, Report()
        for tree in trees:
            self._nodes(tree, scope)
        self.report = report
        return [self._nodes(tree, scope) for tree in trees]

    def _nodes(self, nodes: list[Node], scope: _Scope) -> str:
        return "".join(self._node(node, scope) for node in nodes)

    def _node(self, node: Node, scope: _Scope) -> str:
        if isinstance(node, str):
            return node
        if isinstance(node, Block):
            return self._block(node, scope)
        if node.sign == "!":
            text = _OPENS_LIQUID.sub("{ ", node.rest.removeprefix("--").removesuffix("--").strip())
            return f"{{% comment %}}{text}{{% endcomment %}}"
        try:
            return self._output(node, scope)
        except _Unconvertible as cause:
            return self._to_do(node, str(cause))

    def _to_do(self, tag: Tag, cause: str) -> str:
        return self.report.to_do(tag.place, f"{' '.join(tag.source.split())} {cause}")

    def _output(self, tag: Tag, scope: _Scope) -> str:
        if tag.source == "{{":
            raise _Unconvertible("stands here with no closing braces, since two opening braces start a tag.")
        if tag.sign == ">":
            raise _Unconvertible("is a partial. Put its wording here, or make it a clause.")
        if tag.sign in ("/", "else"):
            raise _Unconvertible("belongs to no block.")
        if not tag.is_value:
            raise _Unconvertible("has no equivalent. Write it in Liquid.")
        if tag in self.refused:
            raise _Unconvertible(self.refused[tag])
        value = self._value(tag.rest, scope)
        if used := value.field:
            if used is self.data or used.is_list or used.is_object:
                raise _Unconvertible("prints a whole list or object. Print one of its fields.")
            used.is_printed = True
            used.need(scope.guard)
            if tag in self.links and used.link_before != "":
                used.link_before = self.links[tag]
        if tag.sign:
            self.report.note(
                tag.place, f"{tag.source} is now shown as text, so HTML in its value would be seen as code."
            )
        return f"{{{{ {value.liquid} }}}}"

    def _value(self, path: str, scope: _Scope) -> _Value:
        if counter := _LOOP_VALUE.fullmatch(path):
            return _counter(counter[2], counter[1].count("/"), scope)
        if path == "@key":
            raise _Unconvertible("needs a loop over an object. Send a list, and print a field of each item.")
        if path == "@content":
            raise _Unconvertible("makes this a layout. Put its HTML in a shared layout.")
        found = _PATH.fullmatch("../." if path == ".." else path)
        if not (path and found):
            what = "uses a helper" if re.search(r"[\s(]", path) else "is no field"
            raise _Unconvertible(f"{what}. Write it in Liquid, or have the caller send the result.")
        steps, up = re.findall(_STEP, found["steps"] or ""), found["up"].count("/")
        if (found["own"] or "").startswith("@root"):
            value = scope.contexts[0]
        elif steps and not (up or found["own"]) and steps[0] in scope.names:
            named = scope.names[steps.pop(0)]
            value = _counter("index", len(scope.loops) - named, scope) if isinstance(named, int) else named
        else:
            value = _context(up, scope)
        for step in steps:
            value = _inside(value, step.strip("[]"))
        return value

    def _block(self, block: Block, scope: _Scope) -> str:
        try:
            if not block.end:
                raise _Unconvertible("is never closed.")
            # Every tag is tried before any content, so that nothing in it is reported twice.
            for tag, _ in block.branches:
                if tag.rest or tag is not block.branches[-1][0]:
                    self._opening(tag, scope)
        except _Unconvertible as cause:
            return self._unconverted(block, scope, cause)
        return self._branches(block.branches, scope)

    def _unconverted(self, block: Block, scope: _Scope, cause: _Unconvertible) -> str:
        """Its content is converted, between marks for its tags."""
        opening, scope = block.branches[0][0], replace(scope, guard=None)
        of_block = f"belongs to the block of {opening.place}."
        text = "".join(
            self._to_do(tag, str(cause) if tag is opening else of_block) + self._nodes(nodes, scope)
            for tag, nodes in block.branches
        )
        return text + (self._to_do(block.end, of_block) if block.end else "")

    def _opening(self, tag: Tag, scope: _Scope) -> tuple[str, _Value, list[str]]:
        """The kind of block, its value, and the names that it gives."""
        if tag.sign in ("#>", "#*"):
            raise _Unconvertible("is a partial. Put its wording here, or make it a clause or a layout.")
        found = _BLOCK.fullmatch(tag.rest)
        if not found or (tag.sign == "^" and found[1]):
            raise _Unconvertible("starts a block with a helper, or with a second else. Write it in Liquid.")
        kind, value = found[1] or ("inverted" if tag.sign == "^" else "section"), self._value(found[2], scope)
        if value.field is self.data or (kind in ("each", "with") and not value.field):
            raise _Unconvertible("needs a field of the data.")
        if kind == "each" and value.field and value.field.children.keys() - {"length"}:
            raise _Unconvertible("loops over what is also used as an object. Send a list.")
        return kind, value, [name for name in found.groups()[2:] if name]

    def _branches(self, branches: list[tuple[Tag, list[Node]]], scope: _Scope) -> str:
        (tag, nodes), *others = branches
        if not tag.rest:
            return self._nodes(nodes, scope)
        kind, value, names = self._opening(tag, scope)
        used, elsewise = value.field, replace(scope, guard=None)
        if used and used.is_count:
            used = used.parent
        if used and (kind != "each" or others):
            used.is_tested = True
        name = "unless" if kind in ("unless", "inverted") else "if"
        if kind == "each":
            text = self._loop(value, names, nodes, scope)
            if not others and used and (scope.guard is used or not used.is_tested):
                return text
        elif name == "unless":
            text = self._nodes(nodes, replace(elsewise, is_inverted=kind == "inverted"))
            elsewise = replace(scope, guard=used)
        elif kind == "if":
            text = self._nodes(nodes, replace(scope, guard=used))
        else:
            text = self._nodes(nodes, _entered(replace(scope, guard=used), value, names))
            if kind == "section" and used and used.is_object:
                self.report.note(
                    tag.place, f"{tag.source} is read as one object. For a list, write a for loop."
                )
        if others:
            rest = self._branches(others, elsewise)
            if others[0][0].name == "if":
                text += "{% elsif" + rest.removeprefix("{% if").removesuffix("{% endif %}")
            else:
                text += "{% else %}" + rest
        return f"{{% {name} {self._condition(value)} %}}{text}{{% end{name} %}}"

    def _loop(self, items: _Value, names: list[str], nodes: list[Node], scope: _Scope) -> str:
        assert items.field
        items.field.need(scope.guard)
        stem = "_".join(words_of(names[0] if names else items.field.name))
        wanted = (
            stem if names else stem[:-1] if re.search(r"(?<!ie)(?<![sux])(?<![sxh]e)s$", stem) else "item"
        )
        taken = {*self.data.children, *scope.loops, *_LIQUID_WORDS, "forloop"}
        choices = (wanted, "item", *(f"item{number}" for number in range(2, len(taken) + 2)))
        name = next(each for each in choices if each not in taken and _LIQUID_NAME.fullmatch(each))
        inner = replace(scope, guard=items.field, loops=(*scope.loops, name))
        text = self._nodes(nodes, _entered(inner, _Value(name, items.field.each()), names))
        return f"{{% for {name} in {items.liquid} %}}{text}{{% endfor %}}"

    def _condition(self, value: _Value) -> str:
        """Handlebars also takes "", 0 and an empty list as false."""
        used, path = value.field, value.liquid
        if used is None:
            return f"{path} > 0" if path.endswith("index0") else path
        if used.is_count:
            return f"{path.removesuffix('.size')} != blank"
        if used.is_list or (used.is_printed and not self.loose):
            return f"{path} != blank"
        return path if used.is_object or not self.loose else f"{path} and {path} != empty and {path} != 0"


def _entered(scope: _Scope, value: _Value, names: list[str]) -> _Scope:
    named: dict[str, _Value | int] = dict(zip(names, (value, len(scope.loops)), strict=False))
    return replace(
        scope, contexts=(*scope.contexts, value), names={**scope.names, **named}, is_inverted=False
    )


def _context(up: int, scope: _Scope) -> _Value:
    # An inverted section is one level in Mustachio, and none in Handlebars.
    if up and scope.is_inverted:
        if len(scope.contexts) > 1:
            raise _Unconvertible(
                "means one field in Handlebars and another at Postmark. Write the one meant."
            )
        up -= 1
    if up >= len(scope.contexts):
        raise _Unconvertible("reaches above the data, and so was always empty.")
    return scope.contexts[-1 - up]


def _counter(name: str, up: int, scope: _Scope) -> _Value:
    if up >= len(scope.loops):
        raise _Unconvertible("stands outside a loop.")
    return _Value(f"forloop{'.parentloop' * up}.{name.replace('index', 'index0')}")


def _inside(value: _Value, step: str) -> _Value:
    outer = value.field
    if outer is None or outer.is_count or len(list(outer.with_parents())) >= MAX_DEPTH:
        raise _Unconvertible("reaches deeper than data can.")
    if re.fullmatch("[0-9]{1,3}", step) and value.liquid and not outer.is_object:
        return _Value(f"{value.liquid}[{step}]", outer.each())
    if outer.item and step != "length":
        raise _Unconvertible("takes a field from what is also used as a list.")
    if (inner := outer.child(step)).is_count:
        return _Value(f"{value.liquid}.size", inner)
    if _LIQUID_NAME.fullmatch(step) and step not in _LIQUID_WORDS:
        return _Value(f"{value.liquid}.{step}".removeprefix("."), inner)
    return _Value(f'{value.liquid}["{step}"]', inner)
