"""The redline: what recipients read under two versions, with every branch shown and the differences marked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from notifications.content import images
from notifications.content.document import Document, SharedWording
from notifications.content.engine import shared
from notifications.content.languages import language_name
from notifications.core.errors import Refused
from templates_admin.comparison import (
    all_branches,
    other_changes,
    passage_diff,
    passages,
    styling,
    text_and_html,
)
from templates_admin.comparison.passage_diff import Line
from templates_admin.comparison.passages import Reading

_PARTS = {"subject": "Subject", "html": "Email", "text": "Email as plain text", "sms": "Text message"}
# A longer stretch of unchanged passages is folded, apart from those at its ends.
_LONGEST_UNFOLDED, _CONTEXT = 30, 3
_MOST_SENTENCES = 50


@dataclass
class Part:
    locale: str
    key: str
    lines: list[Line]
    can_fold: bool
    has_heading: bool = True
    # What stands beside a line, by the line's id.
    comments: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _PARTS[self.key]

    @property
    def stretches(self) -> list[tuple[bool, list[tuple[Line, list[Any]]]]]:
        """The lines with their comments, and for each stretch of them whether it is folded."""
        found = []
        rows = ((line, self.comments.get(line.id, [])) for line in self.lines)
        for is_quiet, group in groupby(rows, lambda row: not (row[0].is_changed or row[1])):
            if len(alike := list(group)) > _LONGEST_UNFOLDED and is_quiet and self.can_fold:
                found += [
                    (False, alike[:_CONTEXT]),
                    (True, alike[_CONTEXT:-_CONTEXT]),
                    (False, alike[-_CONTEXT:]),
                ]
            else:
                found.append((False, alike))
        return found


@dataclass
class Language:
    locale: str
    parts: list[Part]
    # What became of the language as a whole, where the marks do not show that.
    remark: str = ""
    cautions: list[str] = field(default_factory=list)
    styling: list[str] = field(default_factory=list)
    # Where the author wrote both parts of the email: by the part's name, the sentences that only it has.
    only_in: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return language_name(self.locale)

    @cached_property
    def changed_passages(self) -> int:
        return sum(line.is_changed for part in self.parts for line in part.lines)


@dataclass
class Redline:
    is_first: bool
    languages: list[Language]
    # The locales and names of those that are left out, since nothing in them changed.
    unchanged: list[tuple[str, str]]
    images: list[other_changes.ImageChange]
    settings: list[other_changes.Change] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def of_documents(before: Document | None, after: Document, *, also: Collection[str] = ()) -> Redline:
    """`also` names locales to show although they did not change."""
    redline = _of_wording(before, after, also)
    redline.settings = list(other_changes.settings(before, after))
    redline.remarks = list(other_changes.remarks(before, after)) if before else []
    return redline


def of_shared(
    key: str,
    before: SharedWording | None,
    after: SharedWording,
    library: Mapping[str, SharedWording] | None = None,
) -> Redline:
    """A clause or a layout by itself. `library` has the clauses that it uses."""

    def alone(wording: SharedWording) -> Document:
        is_layout = wording.kind == "layout"
        email = {"body": "(The message stands here.)" if is_layout else f'{{% render "{key}" %}}'}
        content = {
            "default_locale": wording.default_locale,
            "wording": {
                locale: {"email": email} for locale in wording.wording if shared.text_of(wording, locale)
            },
            "shared_layout": key if is_layout else "",
        }
        return shared.with_shared(Document.model_validate(content), {**(library or {}), key: wording})

    redline = _of_wording(alone(before) if before else None, alone(after), ())
    for language in redline.languages:
        for part in language.parts:
            part.has_heading = False
    return redline


def _of_wording(before: Document | None, after: Document, also: Collection[str]) -> Redline:
    redline = Redline(before is None, [], [], other_changes.images(before, after))
    stored = [each.model_dump_json() if each else "" for each in (before, after)]
    locales = {**after.wording, **(before.wording if before else {})}
    for locale in sorted(locales, key=lambda each: each != after.default_locale):
        old, new = _sources(before, locale), _sources(after, locale)
        language = None
        if old != new or locale in also:
            language = _language(
                locale, stored[0] if old else "", stored[1] if new else "", is_first=not before
            )
            if before and not (old and new):
                language.remark = "This language is new." if new else "This language is removed."
            elif before and not (language.changed_passages or language.styling or language.cautions):
                is_same = old[0] == new[0]
                language.remark = (
                    "Not changed." if is_same else "Only the source changed, as in spacing or comments."
                )
                language = None if is_same and locale not in also else language
        if language:
            redline.languages.append(language)
        else:
            redline.unchanged.append((locale, language_name(locale)))
    return redline


def _sources(document: Document | None, locale: str) -> tuple[object, ...]:
    """The texts of this language's messages, and then what else they are made from. Empty if it has none."""
    if not (document and locale in document.wording):
        return ()
    texts = {key: text for key, each in document.shared.items() if (text := shared.text_of(each, locale))}
    has_email = document.wording[locale].email is not None
    layout = (document.layout, document.shared_layout) if has_email else None
    return (document.wording[locale], texts, layout), images.of_document(document), document.policy.category


@lru_cache(maxsize=16)
def _read(document_json: str, locale: str) -> dict[str, Reading]:
    if not document_json:
        return {}
    document = Document.model_validate_json(document_json)
    message = all_branches.render(document, locale)
    names = {
        f"cid:{images.content_id(file)}": f"{file.name} ({file.sha256[:8]})"
        for file in images.of_document(document)
    }
    try:
        email = passages.of_html(message.html, message.marks, names)
    except AssertionError:
        # How Python's parser refuses a section such as <![x.
        raise Refused("The HTML has a <![ that cannot be read.") from None
    return {
        "subject": passages.of_text(message.subject, message.marks),
        "html": email,
        "text": passages.of_text(message.text, message.marks),
        "sms": passages.of_text(message.sms, message.marks),
    }


def _as_typed(document_json: str, locale: str) -> dict[str, Reading]:
    if not document_json:
        return {}
    document = Document.model_validate_json(document_json)
    wording = document.wording[locale]
    email = wording.email.model_dump() if wording.email else {}
    others = (shared.text_of(each, locale) for each in document.shared.values())
    texts = {
        "subject": email.get("subject", ""),
        "html": "\n".join([email.get("body", ""), email.get("html", ""), *others]),
        "sms": wording.sms.body if wording.sms else "",
    }
    return {key: passages.of_text(text, []) for key, text in texts.items()}


def _language(locale: str, before_json: str, after_json: str, *, is_first: bool) -> Language:
    language, looks, nothing = Language(locale, []), styling.Changes(), Reading()
    try:
        old, new = _read(before_json, locale), _read(after_json, locale)
    except Refused as refusal:
        language.cautions.append(
            f"This is shown as it was typed, since it cannot be rendered. {refusal.message}"
        )
        old, new = _as_typed(before_json, locale), _as_typed(after_json, locale)
    old = new if is_first else old
    for key in _PARTS:
        was, now = (each.get(key, nothing).passages for each in (old, new))
        if lines := passage_diff.compare(was, now, f"{locale}-{key}", looks):
            language.parts.append(Part(locale, key, lines, can_fold=not is_first))
    was_email, email, text = old.get("html", nothing), new.get("html", nothing), new.get("text", nothing)
    if was_email.passages and email.passages:
        language.styling = looks.sentences(was_email.styling, email.styling)
    if email.has_condition_in_code:
        language.cautions.append(
            "A condition stands inside the HTML's code, so data can change how this looks. The source shows it."
        )
    if text.passages:
        for name, one, other in (("designed email", email, text), ("plain text", text, email)):
            if sentences := text_and_html.only_in(one.passages, other.passages):
                more = len(sentences) - _MOST_SENTENCES
                language.only_in[name] = sentences[:_MOST_SENTENCES] + [f"And {more:,} more."] * (more > 0)
    return language
