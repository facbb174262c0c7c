"""Languages as people name and write them."""

from contextlib import suppress
from functools import cache, lru_cache

import babel

from notifications.content.document import known_locale


@lru_cache(maxsize=1024)
def language_name(locale: str) -> str:
    return f"{babel.Locale.parse(locale, sep='-').get_display_name('en')}"


@lru_cache(maxsize=1024)
def direction(locale: str) -> str:
    return babel.Locale.parse(locale, sep="-").text_direction


@cache
def _codes_by_name() -> dict[str, str]:
    names = babel.Locale("en").languages
    return {name.casefold(): code for code, name in names.items() if babel.localedata.exists(code)}


def locale_named(typed: str) -> str:
    """From a code or a language's English name. A code comes first: `ga` is Irish, although Ga is a language."""
    with suppress(ValueError):
        return known_locale(typed)
    with suppress(KeyError, ValueError):
        return known_locale(_codes_by_name()[" ".join(typed.casefold().split())])
    raise ValueError(
        "This is not a known language. Write its English name or its code, as in German, de or es-MX."
    )
