"""Compares two documents for a reviewer: their texts, links, fields and attachments, and what may break callers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from notifications.content import images
from notifications.content.checks.problems import sources
from notifications.content.document import Document, FixedFile
from notifications.content.languages import language_name
from notifications.content.models import Revision
from notifications.content.shared.selectors import why_replaced
from templates_admin import field_types, policy_summary
from templates_admin.comparison import links, word_diff
from templates_admin.comparison.compatibility import breaking_changes
from templates_admin.preview import describe_file, part_name


@dataclass(frozen=True)
class Comparison:
    # There is no earlier document, so `parts` holds plain text and not diffs.
    is_first: bool
    parts: list[tuple[str, str]]
    # The parts that start folded.
    technical: tuple[str, ...]
    links_added: list[tuple[str, str]]
    links_removed: list[tuple[str, str]]
    fields_added: list[str]
    fields_removed: list[str]
    breaking: list[str]
    # A sentence for each change, with the new file if there is one.
    attachments: list[tuple[str, FixedFile | None]]


def compare(before: Document | None, after: Document) -> Comparison:
    old, new = _texts(before) if before else {}, _texts(after)
    old_links, new_links = _links(before) if before else set(), _links(after)
    old_fields = before.fields if before else {}
    return Comparison(
        is_first=before is None,
        parts=[
            (_name(name), _marked(old.get(name, ""), new.get(name, "")) if before else new[name])
            for name in {**new, **old}
            if old.get(name, "") != new.get(name, "")
        ],
        technical=("Policy settings",) if before else ("Waits", "Policy settings", "Layout", "Samples"),
        links_added=sorted(new_links - old_links),
        links_removed=sorted(old_links - new_links),
        fields_added=[name for name in after.fields if name not in old_fields],
        fields_removed=[name for name in old_fields if name not in after.fields],
        breaking=breaking_changes(before, after) if before else [],
        attachments=list(_attachment_changes(before or Document(), after)),
    )


def _name(part: str) -> str:
    """`part_name` would put a locale's region in small letters."""
    return part if " " in part else part_name(part)


def _marked(old: str, new: str) -> str:
    return word_diff.as_html(word_diff.compare(old, new))


def _attachment_changes(before: Document, after: Document) -> Iterator[tuple[str, FixedFile | None]]:
    old, new = ({(file.locale, file.name): file for file in each.attachments} for each in (before, after))
    for key, file in new.items():
        if key not in old:
            yield f"Added: {describe_file(file)}, SHA-256 {file.sha256[:12]}", file
        elif file != old[key]:
            yield (
                f"Other content: {describe_file(file)}, SHA-256 {file.sha256[:12]} in place of {old[key].sha256[:12]}",
                file,
            )
    yield from ((f"Removed: {describe_file(file)}", None) for key, file in old.items() if key not in new)
    if [key for key in old if key in new] != [key for key in new if key in old]:
        yield "The files are in another order.", None
    if before.caller_attachments != after.caller_attachments:
        yield (
            f"Callers' own files were {before.caller_attachments}, and are now {after.caller_attachments}.",
            None,
        )


def baseline(revision: Revision) -> Revision | None:
    """What a revision is shown against: what it was made from, the released one, or the approved one before it."""
    template = revision.template
    if member := getattr(revision, "in_change_set", None):
        return cast(Revision, member.base)
    if template.released and (template.released.number < revision.number or _waits(revision)):
        return template.released
    earlier = template.revisions.filter(number__lt=revision.number).prefetch_related("signatures")
    return next(
        (each for each in earlier.defer("document_json").order_by("-number") if each.verdict == "approved"),
        None,
    )


def _waits(revision: Revision) -> bool:
    """A change set's revision can be released meanwhile, and has a higher number."""
    return revision.verdict is None and not why_replaced(revision)


def _texts(document: Document) -> dict[str, str]:
    """The texts to compare. Wording is keyed by path, since locales such as zh-TW and zh-Hant-TW share a name."""
    waits = policy_summary.waits(document)
    return {
        **dict(sources(document)),
        **{f"sender.{name}": value for name, value in document.sender},
        **dict(_shared_texts(document)),
        "Layout": document.layout,
        "Shared layout": document.shared_layout,
        "Images": "\n".join(f"{file.name}, SHA-256 {file.sha256}" for file in images.of_document(document)),
        "Fields left out on purpose": _omitted(document.omitted_fields),
        "Default language": f"{language_name(document.default_locale)} ({document.default_locale})",
        "Data fields": "\n".join(contract_lines(document)),
        "Delivery policy": "\n".join(each for each in policy_summary.describe(document) if each not in waits),
        "Waits": "\n".join(waits),
        # Sentences leave out settings that have no effect, and an approver signs those too.
        "Policy settings": ", ".join(
            f"{k}: {field_types.as_json(v)}" for k, v in document.policy.model_dump(mode="json").items()
        ),
        "Samples": "\n".join(
            f"{name}: {field_types.as_json(data)}" for name, data in document.samples.items()
        ),
    }


def _omitted(fields: Mapping[str, tuple[str, ...]]) -> str:
    return "\n".join(f"{locale}: {', '.join(names)}" for locale, names in fields.items())


def _shared_texts(document: Document) -> Iterator[tuple[str, str]]:
    for key, shared in document.shared.items():
        for locale, text in shared.wording.items():
            yield f"{shared.kind.capitalize()} “{key}” ({locale})", text.body + text.html
        source = "" if shared.default_locale == "en" else shared.default_locale
        yield f"Source language of “{key}”", source
        yield f"Fields that “{key}” leaves out on purpose", _omitted(shared.omitted_fields)


def contract_lines(document: Document) -> Iterator[str]:
    for name, schema in document.fields.items():
        need = "required" if name in document.required_fields else "optional"
        traits = (
            field_types.KINDS[field_types.kind_of(schema)].label.lower(),
            need,
            field_types.further_rules(schema),
        )
        yield f"{name}: {', '.join(filter(None, traits))}"
    yield from (f"{name}: required" for name in document.required_fields if name not in document.fields)
    for keyword, value in sorted(document.contract.items()):
        if keyword not in ("properties", "required") and (keyword, value) != ("type", "object"):
            yield f"For all the data: {keyword} {field_types.as_json(value)}"


def _links(document: Document) -> set[tuple[str, str]]:
    texts = [
        (part, part_name(part), source) for part, source in (*sources(document), ("layout", document.layout))
    ]
    for key, shared in document.shared.items():
        for locale, text in shared.wording.items():
            name = f"the {shared.kind} “{key}” ({language_name(locale)})"
            texts += [("email.body", name, text.body), ("html", name, text.html)]
    found = ((link, name) for part, name, source in texts for link in links.links_in(part, source))
    return {(link, name) for link, name in found if not link.startswith("image:")}
