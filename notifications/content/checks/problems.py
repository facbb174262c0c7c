"""Finds the problems that keep a document from being submitted, each with its part and line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, product

from notifications.content.attachments import check_together
from notifications.content.checks import static_analysis
from notifications.content.checks.dry_runs import DryRunRenderer, dead_links
from notifications.content.checks.hidden_characters import find_hidden
from notifications.content.checks.layout_and_images import image_faults, layout_faults
from notifications.content.checks.static_analysis import DataPath
from notifications.content.checks.to_dos import find_to_dos
from notifications.content.document import LAYOUT_SLOT, Document
from notifications.content.engine import own_html, shared
from notifications.content.engine.rendering import Renderer, RenderError
from notifications.content.engine.skeleton import ENVIRONMENT, line_of
from notifications.core.enums import Channel
from notifications.core.errors import Refused

_MAX_HIDDEN = 50
_MAX_PROBLEMS = 100
_MAX_CAUTIONS = 10
_LOOP = re.compile(r"{%-?\s*for\b")
_TAG = re.compile(r"{[{%]")
_SINGLE_BRACES = re.compile(r"(?<!{){ ?([\w-]+) ?}(?!})")
_MISTYPED_SCHEME = re.compile(
    r"\b(?!https?://)(?:h[tp]{1,4}s{0,2}|t{1,2}ps?)(?::/{1,2}|;?//)(?=\w)", re.IGNORECASE
)


@dataclass(frozen=True)
class Problem:
    # A dotted path into the document, such as `wording.en.email.body`.
    part: str
    message: str
    line: int | None = None


sources = shared.sources


def find_problems(document: Document) -> list[Problem]:
    """A problem in a clause has the line that uses the clause, and its message names the clause and the line there."""
    renderer = DryRunRenderer(document)
    problems = [
        *_missing_parts(document),
        *_settings(renderer),
        *_unusable(renderer),
        *_attachments(document),
    ]
    hidden = list(islice(_hidden(renderer), _MAX_HIDDEN))
    # Rendering a document that has the problems above would only report them again.
    if not problems:
        statement_faults, typos = list(_statements(renderer)), [*_typos(renderer), *_layout_links(document)]
        faulty = {(problem.part, problem.line) for problem in (*typos, *hidden)}
        rendered = [
            each for each in _rendered(renderer, statement_faults) if (each.part, each.line) not in faulty
        ]
        problems = [*statement_faults, *typos, *rendered]
    # Up to here, lines count in the parts' expansions.
    places = (
        renderer.locate(each.part, each.line, each.message) for each in (*problems[:_MAX_PROBLEMS], *hidden)
    )
    return [Problem(part, message, line) for part, line, message in dict.fromkeys(places)]


def problems_without_data(renderer: Renderer) -> list[Problem]:
    """Those in the wording that show without a sample, with their lines in the parts' expansions."""
    problems = _unusable(renderer) or [*_statements(renderer), *_typos(renderer)]
    return [*problems[:_MAX_PROBLEMS], *islice(_hidden(renderer), _MAX_HIDDEN)]


def _unusable(renderer: Renderer) -> list[Problem]:
    faults = (*layout_faults(renderer), *image_faults(renderer))
    return [*_liquid(renderer), *(Problem(*fault) for fault in faults)]


def _hidden(renderer: Renderer) -> Iterator[Problem]:
    document = renderer.document
    others = {"layout": document.layout, "sender.name": document.sender.name}
    for part, text in (*renderer.expanded(), *others.items()):
        locale = document.default_locale if part in others else part.split(".")[1]
        for line, message in chain(find_hidden(text, locale), find_to_dos(text)):
            yield Problem(part, message, line)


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


def _attachments(document: Document) -> Iterator[Problem]:
    if document.may_have_attachments and Channel.EMAIL not in document.channels:
        yield Problem("attachments", "Attachments go only by email, and this template sends none.")
    for file in document.attachments:
        if file.locale and file.locale not in document.wording:
            yield Problem("attachments", f"“{file.name}” is for {file.locale}, which has no wording.")
    for locale in document.wording:
        try:
            check_together(document.attachments_for(locale))
        except ValueError as error:
            yield Problem("attachments", f"{error} ({locale}).")


def _settings(renderer: Renderer) -> Iterator[Problem]:
    has_email = Channel.EMAIL in renderer.document.channels
    if has_email and renderer.document.layout.count(LAYOUT_SLOT) != 1:
        yield Problem("layout", f"The layout needs {LAYOUT_SLOT} once, where the message goes.")
    if has_email and (stray := _TAG.search(renderer.document.layout.replace(LAYOUT_SLOT, ""))):
        yield Problem(
            "layout",
            "The layout cannot hold data. Put it in the wording.",
            line_of(stray.string, stray.start()),
        )
    for compiled in ("contract", "sender") if has_email else ("contract",):
        try:
            getattr(renderer, compiled)
        except Refused as refusal:
            yield Problem(refusal.field, refusal.message)


def _liquid(renderer: Renderer) -> Iterator[Problem]:
    declared = renderer.document.fields
    for part, source in renderer.expanded():
        if faults := renderer.expansion(part).faults:
            yield from (Problem(part, message, line) for line, message in faults)
            continue
        if not source.strip():
            yield Problem(part, "This is empty.")
            continue
        try:
            analysis = renderer.compile(source, part).analyze(include_partials=False)
        except RenderError as error:
            yield Problem(part, error.message, error.line)
            continue
        for name, uses in analysis.globals.items():
            if name not in declared:
                yield Problem(
                    part,
                    f"“{name}” is not a field of this template. Correct it, or add it to the data fields.",
                    line_of(source, uses[0].span.index),
                )
        for name, spans in analysis.filters.items():
            if name not in ENVIRONMENT.filters:
                yield Problem(part, f"There is no filter named “{name}”.", line_of(source, spans[0].index))


def _statements(renderer: Renderer) -> Iterator[Problem]:
    """Valid Liquid that would still give a wrong message."""
    contract = renderer.document.contract
    data = DataPath(contract, [contract], list(renderer.document.samples.values()))
    for part, source in renderer.expanded():
        template = renderer.compile(source, part)
        for line, message in static_analysis.faults(template, source, data, is_html=part.endswith(".html")):
            yield Problem(part, message, line)


def _typos(renderer: Renderer) -> Iterator[Problem]:
    for part, source in renderer.expanded():
        for found in _SINGLE_BRACES.finditer(source):
            if found[1] in renderer.document.fields:
                message = f"Data needs double braces: {{{{ {found[1]} }}}}."
                yield Problem(part, message, line_of(source, found.start()))
        for found in _MISTYPED_SCHEME.finditer(source):
            message = f"A link must start with https:// or http://, and this one has {found[0]}."
            yield Problem(part, message, line_of(source, found.start()))


def _layout_links(document: Document) -> Iterator[Problem]:
    try:
        found = own_html.convert(document.layout).links
    except AssertionError:
        yield Problem("layout", "The HTML has a <![ that cannot be read.")
    else:
        yield from (
            Problem("layout", fault, line + 1) for line, fault in dead_links(found, None, is_html=True)
        )


def optional_but_needed(document: Document) -> list[str]:
    """The fields that the contract lets a caller leave out, although the wording fails without them."""
    renderer, sample = Renderer(document), next(iter(document.samples.values()), {})

    def fails_without(name: str) -> bool:
        data = {key: value for key, value in sample.items() if key != name}
        try:
            for locale, channel in product(document.wording, document.channels):
                renderer.render(channel, data, locale=locale, zone="UTC")
        except RenderError:
            return True
        return False

    return [name for name in document.fields if name not in document.required_fields and fails_without(name)]


def cautions(document: Document) -> list[str]:
    """Data that the contract allows and the wording cannot use. Intake refuses it, so nothing wrong is sent."""
    renderer = DryRunRenderer(document)
    found: dict[tuple[str, str], str] = {}
    for locale in document.wording:
        for change, result in renderer.with_edge_cases(locale):
            # `optional_but_needed` names those that are left out.
            for error in () if "is left out" in change else result.refusals:
                message = renderer.locate(error.part, error.line, error.message)[2]
                found.setdefault((error.field, error.message), f"If {change}: {message}")
    return list(found.values())[:_MAX_CAUTIONS]


def _rendered(renderer: DryRunRenderer, known: list[Problem]) -> list[Problem]:
    """The problems that only rendering shows, each once, with the first data that caused it."""
    document = renderer.document
    found: dict[tuple[str, int | None, str], Problem] = {}
    fails = False

    def add(part: str, line: int | None, message: str, prefix: str = "") -> None:
        if Problem(part, message, line) not in known:
            found.setdefault((part, line, message), Problem(part, prefix + message, line))

    for name, data in document.samples.items():
        if breach := next(renderer.contract.faults(data), None):
            add("samples", None, f"Sample “{name}”, {breach.field}: {breach.message}")
            fails = True
            continue
        for locale in document.wording:
            result = renderer.dry_run(data, locale, is_sample=True)
            for error in result.refusals:
                line = error.line or _likely_line(renderer, error)
                # A known fault in that line is the likely cause.
                if not any((each.part, each.line) == (error.part, line) for each in known):
                    add(error.part, line, error.message, f"With sample “{name}”: ")
                fails = True
                # The wording hit a rendering limit, and each further try would take as long.
                if error.runaway:
                    return list(found.values())
            for mistake in result.mistakes:
                add(*mistake)
    for locale in () if fails else document.wording:
        for change, result in renderer.with_edge_cases(locale):
            for mistake in result.mistakes:
                add(*mistake, f"If {change}: ")
    return list(found.values())


def _likely_line(renderer: Renderer, error: RenderError) -> int:
    """Where Liquid names no line: the first use of the field at fault, else the first loop."""
    source = dict(renderer.expanded()).get(error.part, "")
    name = error.field.partition(".")[2]
    found = (name and re.search(rf"{{[{{%][^}}]*\b{re.escape(name)}\b", source)) or _LOOP.search(source)
    found = found or _TAG.search(source)
    return line_of(source, found.start()) if found else 1
