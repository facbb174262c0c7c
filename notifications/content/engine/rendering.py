"""Renders a document for one recipient."""

import html
import re
from email.headerregistry import Address
from functools import cached_property
from typing import Any

from liquid import BoundTemplate
from liquid.exceptions import LiquidError, LoopIterationLimitError, ResourceLimitError, UndefinedError

from notifications.content import languages, locales
from notifications.content.contract import Contract
from notifications.content.document import LAYOUT_SLOT, Document
from notifications.content.engine import filters, links, markdown, own_html, skeleton, unsubscribe
from notifications.content.engine.limits import MAX_LOOP_ITERATIONS, check_closed
from notifications.content.engine.skeleton import Skeleton, line_at
from notifications.core.addresses import normalise_email
from notifications.core.enums import Channel
from notifications.core.errors import Refused

MAX_SUBJECT_CHARACTERS = 900
MAX_SMS_CHARACTERS = 1600
BREAKS_A_HEADER = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_SPACE = re.compile(r"\s")
_VARIABLE = re.compile(r"[A-Za-z_][\w-]*")


class RenderError(Refused):
    """`field` names the data at fault, where that is known; `part` and `line` point into the wording."""

    def __init__(self, message: str, *, part: str, line: int | None = None, field: str = "data") -> None:
        super().__init__(message, field=field)
        self.part = part
        self.line = line
        self.runaway = False


def _cause(error: LiquidError) -> str:
    """Liquid's message, unless it quotes data: an approver reads the refusals of real notices before a release."""
    message = str(error.message)
    if isinstance(error, LoopIterationLimitError):
        return f"a loop runs over {MAX_LOOP_ITERATIONS:,} times"
    if message.startswith("can't read property"):
        return "an item of the list has no such property"
    # Of `prices[plan]`, Liquid quotes the plan.
    path = message.removesuffix(" is undefined").strip("'")
    if isinstance(error, UndefinedError) and not (error.token and path in error.token.source):
        return "there is no such entry"
    return message


def _explain(error: LiquidError, part: str, data: dict[str, Any]) -> RenderError:
    token, message = error.token, f"The wording cannot be filled in: {_cause(error)}."
    if token is None or token.start_index < 0:
        return RenderError(message, part=part)
    source, index = token.source, token.start_index
    statement = source[max(source.rfind("{{", 0, index + 2), source.rfind("{%", 0, index + 2), 0) :]
    names = [] if isinstance(error, UndefinedError) else _VARIABLE.findall(re.split(r"}}|%}", statement)[0])
    name = next(
        (name for name in names if name in data), token.value if _VARIABLE.fullmatch(token.value) else ""
    )
    line = source.count("\n", 0, index) + 1
    return RenderError(message, part=part, line=line, field=f"data.{name}".rstrip("."))


def _holds(item: object, value: str) -> bool:
    if isinstance(item, dict | list):
        return any(_holds(each, value) for each in (item.values() if isinstance(item, dict) else item))
    return isinstance(item, str) and (item in value if item else not value)


def _blame(message: str, part: str, run: Skeleton, slot: int, data: dict[str, Any]) -> RenderError:
    """Names the field that the slot's statement prints, or else the one that its value came from."""
    statement = run.statement_of(slot)
    printed = (name for name in _VARIABLE.findall(statement.value)[:1] if name in data)
    holders = (
        name for name, item in data.items() if _VARIABLE.fullmatch(name) and _holds(item, run.values[slot])
    )
    name = next(printed, "") or next(holders, "")
    return RenderError(message, part=part, line=line_at(statement), field=f"data.{name}".rstrip("."))


class Renderer:
    """A document, compiled."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._templates: dict[str, BoundTemplate] = {}

    @cached_property
    def contract(self) -> Contract:
        return Contract(self.document.contract)

    @cached_property
    def sender(self) -> dict[str, str]:
        sender = self.document.sender
        if BREAKS_A_HEADER.search(sender.name):
            raise Refused("The sender's name must be one line.", field="sender.name")
        local, _, domain = normalise_email(sender.address, field="sender.address").rpartition("@")
        reply_to = sender.reply_to and normalise_email(sender.reply_to, field="sender.reply_to")
        return {"sender": str(Address(sender.name, local, domain)), "reply_to": reply_to}

    def compile(self, source: str, part: str) -> BoundTemplate:
        if source not in self._templates:
            try:
                check_closed(source)
                self._templates[source] = skeleton.ENVIRONMENT.from_string(source)
            except LiquidError as error:
                line = _explain(error, part, {}).line
                raise RenderError(
                    f"This is not valid Liquid: {error.message}.", part=part, line=line
                ) from None
            except RecursionError:
                raise RenderError("This is nested too deeply.", part=part) from None
        return self._templates[source]

    def render(
        self, channel: str, data: dict[str, Any], *, locale: str, zone: str, unsubscribe_url: str = ""
    ) -> dict[str, Any]:
        """One channel's content, as the fields of a `Message` with its files listed. Check the contract first."""
        chosen = self.document.locale_for(locale)
        wording = getattr(self.document.wording[chosen], channel)
        variables = {**data, filters.LOCALE: locales.formats_for(locale, chosen), filters.ZONE: zone}
        part = f"wording.{chosen}.{channel}"
        if channel == Channel.SMS:
            return {"text": self._plain(wording.body, f"{part}.body", variables, MAX_SMS_CHARACTERS)}
        email: dict[str, Any] = {
            **self.sender,
            "subject": self._plain(wording.subject, f"{part}.subject", variables, MAX_SUBJECT_CHARACTERS),
            **self._body(wording.body, f"{part}.body", variables, chosen),
            **(self._own_html(wording.html, f"{part}.html", variables) if wording.html else {}),
        }
        if self.document.policy.category == "optional":
            unsubscribe.add_link(email, unsubscribe_url or unsubscribe.SAMPLE_URL, chosen)
        if self.document.attachments and (files := self.document.attachments_for(chosen)):
            email["attachments"] = [file.entry(fixed=True) for file in files]
        return email

    def run(self, source: str, part: str, variables: dict[str, Any]) -> Skeleton:
        template = self.compile(source, part)
        try:
            return skeleton.run(template, variables, is_html=part.endswith(".html"))
        except LiquidError as error:
            explained = _explain(error, part, variables)
            explained.runaway = isinstance(error, ResourceLimitError)
            raise explained from None
        except (ArithmeticError, LookupError, ValueError, TypeError, AttributeError, RecursionError):
            raise RenderError("A filter in the wording cannot use this data.", part=part) from None

    def _plain(self, source: str, part: str, variables: dict[str, Any], limit: int) -> str:
        run = self.run(source, part, variables)
        text, is_subject = run.as_text(strip=True), part.endswith("subject")
        if not 0 < len(text.strip()) <= len(text) <= limit:
            name = "subject" if is_subject else "text message"
            message = f"The {name} would have {len(text.strip()):,} characters; it must have 1 to {limit:,}."
            suspects = [run.values.index(max(run.values, key=len))] if run.values else []
        elif is_subject and BREAKS_A_HEADER.search(text):
            message = "This would put a line break in the email's subject."
            suspects = [slot for slot, value in enumerate(run.values) if BREAKS_A_HEADER.search(value)]
        else:
            return text
        raise (
            _blame(message, part, run, suspects[0], variables)
            if suspects
            else RenderError(message, part=part)
        )

    def _body(self, source: str, part: str, variables: dict[str, Any], locale: str) -> dict[str, str]:
        run = self.run(source, part, variables)
        try:
            parts = markdown.convert(run.frame)
        except RecursionError:
            raise RenderError("This is nested too deeply.", part=part) from None
        values = _linked(parts.links, run, part, variables)
        body = parts.html.format(*_as_html(values, parts.in_attributes))
        if languages.direction(locale) == "rtl":
            # All languages share the layout, and mail programs drop attributes of <html> and <body>.
            body = f'<div dir="rtl" lang="{locale}">{body}</div>'
        return {"text": parts.text.format(*values), "html": self.document.layout.replace(LAYOUT_SLOT, body)}

    def _own_html(self, source: str, part: str, variables: dict[str, Any]) -> dict[str, str]:
        run = self.run(source, part, variables)
        try:
            own = own_html.convert(run.frame)
        except AssertionError:
            # How Python's parser refuses a section such as <![x.
            raise RenderError("The HTML has a <![ that cannot be read.", part=part) from None
        if own.misplaced:
            raise RenderError(
                "Data can stand in text, and in a quoted link, alt or title; not in a style, script or comment.",
                part=part,
                line=line_at(run.statement_of(min(own.misplaced))),
            )
        values = _linked(own.links, run, part, variables)
        return {"html": own.html.format(*_as_html(values, own.in_attributes))}


def _as_html(values: list[str], in_attributes: frozenset[int]) -> list[str]:
    return [
        html.escape(value) if slot in in_attributes else html.escape(value).replace("\n", "<br>\n")
        for slot, value in enumerate(values)
    ]


def _linked(found: links.Links, run: Skeleton, part: str, variables: dict[str, Any]) -> list[str]:
    """The values, with those in links encoded."""
    values = found.encode(run.values)
    for target, slots in found.with_data:
        if not links.USABLE.fullmatch(target.format(*values)):
            slot = next((each for each in slots if _SPACE.search(values[each])), slots[0])
            raise _blame(links.SCHEMES, part, run, slot, variables)
    return values
