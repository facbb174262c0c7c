"""Says plainly what differs between two documents beside their words: sender, policy, fields, clauses and images."""

from collections.abc import Iterator
from typing import NamedTuple

from notifications.content.attachments import File
from notifications.content.document import Document
from notifications.content.images import of_document
from notifications.content.languages import language_name
from templates_admin import field_types, policy_summary
from templates_admin.comparison.documents import contract_lines


class Change(NamedTuple):
    subject: str
    # Either is empty where there was or is nothing.
    before: list[str]
    after: list[str]


class ImageChange(NamedTuple):
    before: File | None
    after: File | None


def _facts(document: Document) -> dict[str, list[str]]:
    sender = document.sender
    return {
        "Sender's name": [sender.name],
        "Sender's address": [sender.address],
        "Replies go to": [sender.reply_to],
        "Default language": [f"{language_name(document.default_locale)} ({document.default_locale})"],
        "Shared layout": [document.shared_layout],
        "Clauses": [key for key, each in document.shared.items() if each.kind == "clause"],
        "Data fields": list(contract_lines(document)),
        "Left out on purpose": [
            f"{name}, in {language_name(locale)}"
            for locale, names in document.omitted_fields.items()
            for name in names
        ],
        "Delivery and approval": policy_summary.describe(document),
    }


def _settings(document: Document) -> list[str]:
    settings = document.policy.model_dump(mode="json").items()
    return [f"{name.replace('_', ' ')}: {field_types.as_json(value)}" for name, value in settings]


def _change(subject: str, before: list[str], after: list[str]) -> Iterator[Change]:
    removed = [line for line in before if line and line not in after]
    added = [line for line in after if line and line not in before]
    if removed or added:
        yield Change(subject, removed, added)


def settings(before: Document | None, after: Document) -> Iterator[Change]:
    """With no earlier document, only what the rest of a revision's page does not say."""
    new = _facts(after)
    if before is None:
        for subject in (
            "Sender's name",
            "Sender's address",
            "Replies go to",
            "Data fields",
            "Left out on purpose",
        ):
            yield from _change(subject, [], new[subject])
        return
    old = _facts(before)
    for subject in new:
        yield from _change(subject, old[subject], new[subject])
    if old["Delivery and approval"] == new["Delivery and approval"]:
        yield from _change("Policy settings with no effect now", _settings(before), _settings(after))


def remarks(before: Document, after: Document) -> Iterator[str]:
    for key, shared in after.shared.items():
        if before.shared.get(key, shared) != shared:
            yield f"It has another version of the {shared.kind} “{key}”."
    if before.samples != after.samples:
        yield "The sample data changed. No recipient gets it."


def images(before: Document | None, after: Document) -> list[ImageChange]:
    old, new = ({file.name: file for file in of_document(each)} if each else {} for each in (before, after))
    return [ImageChange(old.get(name), new.get(name)) for name in new | old if old.get(name) != new.get(name)]
