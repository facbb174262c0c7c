"""What keeps a draft from being submitted."""

from collections.abc import Iterator
from dataclasses import dataclass

from notifications.content.document import LAYOUT_SLOT, Document
from notifications.content.rendering import Renderer, RenderError
from notifications.content.skeleton import ENVIRONMENT
from notifications.foundation.errors import Refused
from notifications.foundation.terms import Channel


@dataclass(frozen=True)
class Problem:
    # A dotted path into the document, such as `wording.en.email.body`.
    part: str
    message: str
    line: int | None = None


def sources(document: Document) -> Iterator[tuple[str, str]]:
    """Each piece of Liquid in the document, with its path."""
    for locale, wording in document.wording.items():
        for channel, parts in wording.model_dump(exclude_none=True).items():
            for name, source in parts.items():
                yield f"wording.{locale}.{channel}.{name}", source


def find_problems(document: Document) -> list[Problem]:
    renderer = Renderer(document)
    problems = [*_missing_parts(document), *_settings(renderer), *_liquid(renderer)]
    # Samples would only repeat these.
    return problems or list(dict.fromkeys(_samples(renderer)))


def _missing_parts(document: Document) -> Iterator[Problem]:
    if not document.channels:
        yield Problem("wording", "Write an email or a text message.")
    elif document.default_locale not in document.wording:
        yield Problem(
            "default_locale", f"There is no wording in the default locale, {document.default_locale}."
        )
    for locale, wording in document.wording.items():
        for channel in document.channels:
            if not getattr(wording, channel):
                yield Problem(
                    f"wording.{locale}.{channel}.body", f"There is no {channel} wording for {locale}."
                )
    if not document.samples:
        yield Problem("samples", "Add sample data, so that the approver can see what would be sent.")


def _settings(renderer: Renderer) -> Iterator[Problem]:
    has_email = Channel.EMAIL in renderer.document.channels
    if has_email and renderer.document.layout.count(LAYOUT_SLOT) != 1:
        yield Problem("layout", f"The layout needs {LAYOUT_SLOT} once, where the message goes.")
    for compiled in ("contract", "sender") if has_email else ("contract",):
        try:
            getattr(renderer, compiled)
        except Refused as refusal:
            yield Problem(refusal.field, refusal.message)


def _liquid(renderer: Renderer) -> Iterator[Problem]:
    declared = renderer.document.contract.get("properties")
    for part, source in sources(renderer.document):
        if not source.strip():
            yield Problem(part, "This is empty.")
            continue
        try:
            analysis = renderer.compile(source, part).analyze(include_partials=False)
        except RenderError as error:
            yield Problem(part, error.message, error.line)
            continue
        for name, uses in analysis.globals.items():
            if not isinstance(declared, dict) or name not in declared:
                yield Problem(
                    part, f"“{name}” is not a field of the contract.", _line(source, uses[0].span.index)
                )
        for name, spans in analysis.filters.items():
            if name not in ENVIRONMENT.filters:
                yield Problem(part, f"There is no filter named “{name}”.", _line(source, spans[0].index))


def _line(source: str, index: int) -> int:
    return source.count("\n", 0, index) + 1


def _samples(renderer: Renderer) -> Iterator[Problem]:
    document = renderer.document
    for name, data in document.samples.items():
        try:
            renderer.contract.check(data)
        except Refused as refusal:
            yield Problem("samples", f"Sample “{name}”, {refusal.field}: {refusal.message}")
            continue
        for locale in document.wording:
            for channel in document.channels:
                try:
                    renderer.render(channel, data, locale=locale, zone="UTC")
                except RenderError as error:
                    yield Problem(error.part, f"With sample “{name}”: {error.message}", error.line)
