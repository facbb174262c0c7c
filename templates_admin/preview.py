"""Renders a document for a preview, and tells the editor where each problem is."""

from dataclasses import dataclass, field
from typing import Any

from notifications.content.attachments import spell_size
from notifications.content.checks.problems import Problem, sources
from notifications.content.document import Document, FixedFile
from notifications.content.engine.rendering import Renderer
from notifications.content.image_display import for_display
from notifications.content.languages import language_name
from notifications.content.sms import Measure, measure
from notifications.core.enums import Channel
from notifications.core.errors import Refused

_PARTS = {
    "email.subject": "Email subject",
    "email.body": "Email body",
    "email.html": "Own HTML part",
    "sms.body": "Text message",
    "sender.name": "Sender's name",
    "sender.address": "Sender's address",
    "sender.reply_to": "Reply-to address",
    "contract": "Data fields",
    "default_locale": "Default language",
    "caller_attachments": "Files from the programs that send this notice",
    "named_approvers": "Who may approve",
    "shared_layout": "Shared layout",
}
# The editor's tab for each part that has none of its own name.
_SECTIONS = {
    "contract": "fields",
    "layout": "sender",
    "shared_layout": "sender",
    "default_locale": "languages",
    "approvers": "policy",
    "named_approvers": "policy",
}
_LONGEST_EXCERPT = 160


@dataclass
class Preview:
    locale: str
    email: dict[str, Any] | None = None
    # The revision's own files for this language, each with its size in words.
    files: list[tuple[FixedFile, str]] = field(default_factory=list)
    caller_attachments: str = "refused"
    sms: str = ""
    size: Measure | None = None
    errors: list[str] = field(default_factory=list)


def render_preview(renderer: Renderer, data: dict[str, Any], *, locale: str, zone: str) -> Preview:
    """Render each channel that can be rendered. A draft may be incomplete."""
    document = renderer.document
    preview = Preview(document.locale_for(locale))
    preview.files = [(file, spell_size(file.size)) for file in document.attachments_for(preview.locale)]
    preview.caller_attachments = document.caller_attachments
    wording = document.wording.get(preview.locale)
    for channel in document.channels:
        if not getattr(wording, channel, None):
            continue
        try:
            content = renderer.render(channel, data, locale=locale, zone=zone)
        except Refused as refusal:
            preview.errors.append(
                f"The {'email' if channel == Channel.EMAIL else 'text message'} cannot be shown. {refusal.message}"
            )
            continue
        if channel == Channel.EMAIL:
            preview.email = for_display(content)
        else:
            preview.sms, preview.size = content["text"], measure(content["text"])
    return preview


def part_name(part: str) -> str:
    if part.startswith("wording."):
        _, locale, rest = part.split(".", 2)
        return f"{_PARTS[rest]} ({language_name(locale)})"
    return _PARTS.get(part, part.capitalize())


@dataclass(frozen=True)
class LocatedProblem:
    problem: Problem
    where: str
    excerpt: str
    # The editor's tab and field for it.
    section: str
    field: str


def locate(problems: list[Problem], document: Document) -> list[LocatedProblem]:
    texts = {**dict(sources(document)), "layout": document.layout}
    located = []
    for problem in problems:
        head, _, rest = problem.part.partition(".")
        if head == "wording":
            section, _, rest = (rest or document.default_locale).partition(".")
        else:
            section = _SECTIONS.get(head, head)
        lines = texts.get(problem.part, "").split("\n")
        excerpt = "".join(lines[problem.line - 1 : problem.line]) if problem.line else ""
        name = {"attachments": "add", "images": "add_images"}.get(head) or (rest or head).replace(".", "_")
        located.append(
            LocatedProblem(problem, part_name(problem.part), excerpt[:_LONGEST_EXCERPT], section, name)
        )
    return located


def describe_file(file: FixedFile) -> str:
    return f"{file.name} ({spell_size(file.size)}, {language_name(file.locale) if file.locale else 'every language'})"
