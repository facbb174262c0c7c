"""Exports the newest wording for a translator."""

from collections.abc import Collection, Iterator

from notifications.content.document import digest
from notifications.content.languages import language_name
from notifications.content.translations import working_copies
from notifications.content.translations.texts import ATTACHMENTS, without_spacing
from notifications.content.translations.working_copies import WorkingCopy
from notifications.core.errors import Refused
from templates_admin.translations import xliff

_MARKUP = "Keep the line breaks, and the signs **, #, - and |, which mark bold, headings, lists and tables."
_NOTES = {"email.subject": "One line.", "email.body": _MARKUP, "body": _MARKUP, "sms.body": "Keep it short."}


def fingerprint(translation: str) -> str:
    return digest(without_spacing(translation))[:16]


def export(keys: Collection[str], locale: str, *, only_needed: bool = False) -> tuple[bytes, int]:
    """The file, and how many units it has. `only_needed` leaves out the translations that are up to date."""
    copies = [each for each in working_copies.named(keys) if each.texts.source_locale != locale]
    if not any(each.texts.source for each in copies):
        raise Refused(f"There is no wording in another language to translate into {language_name(locale)}.")
    units = [unit for copy in copies for unit in _units(copy, locale)]
    if only_needed and not (units := [unit for unit in units if unit.state != xliff.TRANSLATED]):
        raise Refused(f"Nothing is missing or out of date in {language_name(locale)}.")
    content = xliff.write(units)
    # Translations must fit beside the sources when the file comes back.
    if len(content) > xliff.MAX_FILE_BYTES // 2:
        raise Refused(
            f"The file would have over {xliff.MAX_FILE_BYTES // 2_000_000} MB. Choose fewer templates."
        )
    return content, len(units)


def _units(copy: WorkingCopy, locale: str) -> Iterator[xliff.Unit]:
    present = copy.texts.by_locale.get(locale, {})
    outdated = (
        {each.pair.part: each for each in copy.outdated if each.pair.locale == locale} if present else {}
    )
    for part, source in copy.texts.source.items():
        if part == ATTACHMENTS:
            continue
        target, note = present.get(part, ""), _NOTES.get(part, "")
        state = xliff.TRANSLATED if target else xliff.NEEDS_TRANSLATION
        if target and part in outdated:
            state, earlier = xliff.NEEDS_REVIEW, outdated[part].earlier_source
            note += " The source has changed since this was translated." + (
                earlier and f" It was:\n{earlier}"
            )
        yield xliff.Unit(
            f"{copy.kind}/{copy.key}/{locale}",
            copy.texts.source_locale,
            locale,
            part,
            source,
            target,
            state,
            fingerprint(target),
            note,
        )
