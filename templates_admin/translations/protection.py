"""Checks that a translation that comes back still has its source's placeholders."""

import re
from collections import Counter

from liquid.exceptions import LiquidError

from notifications.content.engine.skeleton import ENVIRONMENT
from notifications.content.translations.placeholders import placeholders_in

_TAG = re.compile(r"<(/?)(\w+)")
_MOST_NAMED, _LONGEST = 5, 80


def _codes(text: str, part: str) -> Counter[str]:
    return Counter(each.code for each in placeholders_in(text, part))


def fault(target: str, source: str, part: str, *, present: str = "", its_source: str = "") -> str:
    """What is wrong with the target's placeholders, or nothing.

    `present` is the translation that it replaces, and `its_source` what that was written for. Where an author made
    those two differ, as with a link to the German page, the target may keep the difference.
    """
    found, expected = _codes(target, part), [_codes(source, part)]
    if present:
        own, theirs = _codes(present, part), _codes(its_source, part)
        expected.append(expected[0] - (theirs - own) + (own - theirs))
    lost, added = min(
        ((each - found, found - each) for each in expected), key=lambda pair: (pair[0] + pair[1]).total()
    )
    if lost and added:
        return f"A placeholder was altered: it has {_listed(added)} in place of {_listed(lost)}."
    if lost or added:
        return f"A placeholder was {'lost' if lost else 'added'}: {_listed(lost or added)}."
    if _is_in_order(source, part) and not _is_in_order(target, part):
        return (
            "Its placeholders are in an impossible order: a condition, a loop or a tag ends before it starts."
        )
    return ""


def _listed(codes: Counter[str]) -> str:
    named = [code if len(code) <= _LONGEST else f"{code[:_LONGEST]}…" for code in codes][:_MOST_NAMED]
    return ", ".join(named) + (f" and {len(codes) - _MOST_NAMED} more" if len(codes) > _MOST_NAMED else "")


def _is_in_order(text: str, part: str) -> bool:
    depths = Counter[str]()
    for each in placeholders_in(text, part):
        if each.kind == "tag" and (tag := _TAG.match(each.code)):
            depths[tag[2].lower()] += -1 if tag[1] else 1
            if depths[tag[2].lower()] < 0:
                return False
    try:
        ENVIRONMENT.from_string(text)
    except (LiquidError, RecursionError):
        return False
    return True
