"""Puts Liquid's conditions and expressions into plain words."""

import re
from collections.abc import Collection

_TERM = re.compile(r"""(?:"[^"]*"|'[^']*'|\[[^\[\]]*\]|[^\s"'|:,=!<>])+|[=!<>]+|\S""")
_COMPARISONS = {
    "==": "is",
    "!=": "is not",
    "<>": "is not",
    ">": "is more than",
    "<": "is less than",
    ">=": "is at least",
    "<=": "is at most",
    "contains": "contains",
}
_NAMES = {"nil": "missing", "null": "missing", "forloop.index": "the item's number"}
_LOOP_TESTS = {"forloop.first": "this is the first item", "forloop.last": "this is the last item"}
# Each filter's words, and what leads to its arguments.
_FILTERS = {
    "money": ("as money", "in"),
    "date": ("as a date", "in the form"),
    "time": ("as a time", "in the form"),
    "number": ("as a number", ""),
    "default": ("or else", ""),
    "upcase": ("in capitals", ""),
    "downcase": ("in small letters", ""),
    "append": ("followed by", ""),
    "prepend": ("preceded by", ""),
    "join": ("joined", "with"),
    "round": ("rounded", "to this many decimals:"),
    "floor": ("rounded down", ""),
    "ceil": ("rounded up", ""),
}
_FORMATS = {"money", "date", "time", "number"}


def _term(term: str) -> str:
    if term[0] in "\"'":
        return f"“{term[1:-1]}”"
    if term.endswith(".size"):
        return f"the size of {_term(term.removesuffix('.size') or term[1:])}"
    return _NAMES.get(term) or _COMPARISONS.get(term) or term.replace("_", " ")


def _words(terms: list[str]) -> str:
    return " ".join(map(_term, terms)).replace(" ,", ",").replace(" :", ":")


def _split(expression: str, *separators: str) -> list[list[str]]:
    """The terms, in groups. Each group but the first starts with its separator."""
    groups: list[list[str]] = [[]]
    for term in _TERM.findall(expression):
        if term in separators:
            groups.append([])
        groups[-1].append(term)
    return groups


def condition(expression: str, yes_or_no: Collection[str] = ()) -> str:
    """`yes_or_no` names the fields that are true or false."""

    def test(terms: list[str]) -> str:
        if len(terms) != 1 or terms[0] in ("true", "false"):
            return _words(terms)
        return (
            _LOOP_TESTS.get(terms[0])
            or f"{_term(terms[0])} is {'true' if terms[0] in yes_or_no else 'given'}"
        )

    first, *others = _split(expression, "and", "or")
    # Liquid reads `a and b or c` as `a and (b or c)`.
    words, brackets = test(first), 0
    for group, following in zip(others, [*others[1:], None], strict=False):
        opens = following is not None and following[0] != group[0]
        words += f" {group[0]} {'(' * opens}{test(group[1:])}"
        brackets += opens
    return words + ")" * brackets


def choices(expression: str) -> str:
    """What a `when` lists."""
    return " or ".join(_term(term) for term in _TERM.findall(expression) if term not in (",", "or"))


def value(expression: str) -> str:
    source, *filters = _split(expression, "|")
    phrases = [_words(source)]
    for _, *terms in filters:
        name, arguments = "".join(terms[:1]), terms[2:]
        words, lead = _FILTERS.get(name, (name.replace("_", " "), ""))
        phrases.append(" ".join(filter(None, (words, lead if arguments else "", _words(arguments)))))
    return ", ".join(phrases)


def plain_field(expression: str) -> str:
    """The field that the expression prints, if it adds no words and changes no number."""
    source, *filters = _split(expression, "|")
    is_plain = len(source) == 1 and all(_FORMATS.intersection(terms[1:2]) for terms in filters)
    return source[0] if is_plain else ""
