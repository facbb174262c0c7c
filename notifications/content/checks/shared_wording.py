"""Checks a clause or a layout alone. What depends on data is checked with each template that uses it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from notifications.content.checks.dry_runs import DryRunRenderer
from notifications.content.checks.problems import Problem, problems_without_data
from notifications.content.document import Document, EmailWording, Sender, SharedWording, Wording
from notifications.content.engine import shared
from notifications.content.engine.rendering import RenderError
from notifications.content.languages import language_name

# Serves as the value of any field, also of one that is a link.
_VALUE = "https://example.com/"


def find_shared_problems(
    key: str, wording: SharedWording, library: Mapping[str, SharedWording]
) -> list[Problem]:
    """A problem in its text has the part `wording.LOCALE.body`, or `.html` for a layout, and the line there."""
    name, other = ("html", "body") if wording.kind == "layout" else ("body", "html")
    problems = []
    if wording.default_locale not in wording.wording:
        message = f"There is no wording in the default language, {language_name(wording.default_locale)}."
        problems.append(Problem("default_locale", message))
    for locale, text in wording.wording.items():
        part = f"wording.{locale}.{name}"
        if getattr(text, other):
            problems.append(
                Problem(f"wording.{locale}.{other}", f"A {wording.kind} has {name}, not {other}.")
            )
        elif not getattr(text, name):
            problems.append(Problem(part, "This is empty."))
        else:
            problems += _in_a_template(key, locale, part, {**library, key: wording})
    return list(dict.fromkeys(problems))


def _in_a_template(
    key: str, locale: str, part: str, library: Mapping[str, SharedWording]
) -> Iterator[Problem]:
    """Tries it in a template that has nothing else, and every field that it asks for."""
    wording = library[key]
    is_layout = wording.kind == "layout"
    email = EmailWording(subject="Subject", body="Body" if is_layout else wording.wording[locale].body)
    document = Document(
        default_locale=locale,
        wording={locale: Wording(email=email)},
        sender=Sender(address="notices@example.com"),
        shared_layout=key if is_layout else "",
    )
    document = shared.with_shared(document, library)
    document = document.model_copy(update={"shared": {**document.shared, key: wording}})
    renderer, data = DryRunRenderer(document), dict[str, str]()
    for each, source in renderer.expanded():
        with suppress(RenderError):
            data |= dict.fromkeys(renderer.compile(source, each).global_variables(), _VALUE)
    contract: dict[str, object] = {"properties": {name: {} for name in data}}
    renderer = DryRunRenderer(document.model_copy(update={"contract": contract}))
    if not (found := problems_without_data(renderer)):
        mistakes = renderer.dry_run(data, locale, is_sample=False).mistakes
        found = [Problem(where, message, line) for where, line, message in mistakes]
    for problem in found:
        if problem.line is None:
            yield problem
        elif (origin := renderer.expansion(problem.part).origin(problem.line)).key in ("", key):
            yield Problem(part, problem.message, origin.line)
        else:
            yield Problem(part, renderer.locate(problem.part, problem.line, problem.message)[2], origin.line)
