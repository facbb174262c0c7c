"""Which wording a recipient's locale gets, by CLDR's aliases, likely subtags, parents and language matching."""

from collections.abc import Iterator
from functools import lru_cache

import langcodes
from babel.core import get_global

# Takes in other regions, and languages as near as Swiss German is to German. Leaves out CLDR's guesses at a second
# language, such as Russian for Ukrainian: the template's default is the author's choice for those.
_MAX_DISTANCE = 15

_Key = tuple[str | None, str | None, str | None]


def _is_tag(locale: str) -> bool:
    try:
        return bool(langcodes.Language.get(locale).language)
    except ValueError:
        return False


def _key(locale: str) -> _Key:
    """One spelling for each locale: `iw` is `he`, and `zh-TW` is `zh-Hant-TW`."""
    tag = langcodes.Language.get(langcodes.standardize_tag(locale, macro=True))
    return tag.language, tag.maximize().script, tag.territory


def _with_parents(locale: str) -> Iterator[_Key]:
    """The locale and then its parents, such as `es-MX`, `es-419` and `es`."""
    parents = get_global("parent_exceptions")
    language, script, region = key = _key(locale)
    yield key
    parent = parents.get(f"{language}_{script}_{region}") or parents.get(f"{language}_{region}")
    if parent or region:
        yield from _with_parents(parent or f"{language}-{script}")


def _inherited(wanted: str, available: tuple[str, ...]) -> Iterator[str]:
    return (each for key in _with_parents(wanted) for each in available if _key(each) == key)


@lru_cache(maxsize=4096)
def closest(wanted: str, available: tuple[str, ...]) -> str:
    """The available locale that is closest to the wanted one, or an empty string if none is close."""
    if wanted in available:
        return wanted
    if not _is_tag(wanted):
        return ""
    # Sorted, since the order of a document's locales is not under its hash.
    available = tuple(sorted(available))
    if inherited := next(_inherited(wanted, available), ""):
        return inherited
    language = _key(wanted)[0] or ""
    # Nynorsk's parent is Norwegian.
    for each in filter(None, (wanted, get_global("parent_exceptions").get(language))):
        if match := langcodes.closest_supported_match(each, available, _MAX_DISTANCE):
            return match
    # The same language in another script is still nearer than the default.
    return language if language in available else ""


@lru_cache(maxsize=4096)
def in_same_language(wanted: str, available: tuple[str, ...]) -> str:
    """As `closest`, but no other language or script stands in."""
    # CLDR puts Norwegian and its Bokmål one step apart.
    same = (
        each
        for each in available
        if _key(each)[:2] == _key(wanted)[:2] or langcodes.tag_distance(wanted, each) <= 1
    )
    return closest(wanted, tuple(same))


@lru_cache(maxsize=4096)
def formats_for(wanted: str, chosen: str) -> str:
    """The locale for dates and numbers: that of the chosen wording, in the recipient's region if it covers that."""
    if not _is_tag(wanted):
        return chosen
    if wanted.startswith(f"{chosen}-") and _key(wanted)[:2] == _key(chosen)[:2]:
        return wanted
    if (region := _key(wanted)[2]) and next(_inherited(wanted, (chosen,)), ""):
        language, _, rest = chosen.partition("-")
        script = rest[:4] if rest[:4].isalpha() and len(rest) >= 4 else ""
        return "-".join(filter(None, (language, script, region)))
    return chosen
