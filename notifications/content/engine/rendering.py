"""Renders a document for one recipient."""

import html
import re
from email.headerregistry import Address
from functools import cached_property, lru_cache
from typing import Any

from liquid import BoundTemplate
from liquid.exceptions import LiquidError, LoopIterationLimitError, ResourceLimitError, UndefinedError

from notifications.content import images, languages, locales
from notifications.content.attachments import File
from notifications.content.contract import Contract
from notifications.content.document import DEFAULT_LAYOUT, LAYOUT_SLOT, Document
from notifications.content.engine import (
    filters,
    image_addresses,
    layouts,
    links,
    markdown,
    own_html,
    shared,
    skeleton,
    syntax,
    unsubscribe,
)
from notifications.content.engine.layouts import Filled
from notifications.content.engine.limits import MAX_LOOP_ITERATIONS
from notifications.content.engine.skeleton import Skeleton, line_at
from notifications.content.engine.slots import CONTENT, to_format_string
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
        self._expansions: dict[str, shared.Expansion] = {}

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

    @cached_property
    def images(self) -> dict[str, File]:
        return {file.name: file for file in images.of_document(self.document)}

    @cached_property
    def _image_addresses(self) -> dict[str, str]:
        return {name: f"cid:{images.content_id(file)}" for name, file in self.images.items()}

    @cached_property
    def _plain_layout(self) -> Filled:
        text, page, names = _read_plain_layout(self.document.layout)
        return Filled(text, self._with_images(page, names, [], "layout"), names)

    def expansion(self, part: str) -> shared.Expansion:
        if part not in self._expansions:
            self._expansions[part] = shared.expand(self.document, part)
        return self._expansions[part]

    def expanded(self) -> list[tuple[str, str]]:
        """Each part's path, and its Liquid with the clauses written out."""
        return [(part, self.expansion(part).text) for part in shared.parts(self.document)]

    def locate(self, part: str, line: int | None, message: str) -> tuple[str, int | None, str]:
        """A place in an expansion as its author knows it, with the clause or layout named in the message."""
        if part not in self._expansions:
            return part, line, message
        expansion = self._expansions[part]
        return shared.LAYOUT if expansion.layout else part, *expansion.locate(line, message)

    def compile(self, source: str, part: str) -> BoundTemplate:
        if source not in self._templates:
            if fault := syntax.fault(source):
                raise RenderError(fault[1], part=part, line=fault[0])
            self._templates[source] = syntax.parse(source)
        return self._templates[source]

    def render(
        self, channel: str, data: dict[str, Any], *, locale: str, zone: str, unsubscribe_url: str = ""
    ) -> dict[str, Any]:
        """One channel's content, as the fields of a `Message` with its files listed. Check the contract first."""
        try:
            return self._render(channel, data, locale, zone, unsubscribe_url)
        except RenderError as error:
            part, line, message = self.locate(error.part, error.line, error.message)
            located = RenderError(message, part=part, line=line, field=error.field)
            located.runaway = error.runaway
            raise located from None

    def _render(
        self, channel: str, data: dict[str, Any], locale: str, zone: str, unsubscribe_url: str = ""
    ) -> dict[str, Any]:
        """An error's line is that in its part's expansion."""
        chosen = self.document.locale_for(locale)
        variables = {**data, filters.LOCALE: locales.formats_for(locale, chosen), filters.ZONE: zone}
        if channel == Channel.SMS:
            return {"text": self._plain(f"wording.{chosen}.sms.body", variables, MAX_SMS_CHARACTERS)}
        email: dict[str, Any] = {
            **self.sender,
            "subject": self._plain(f"wording.{chosen}.email.subject", variables, MAX_SUBJECT_CHARACTERS),
        }
        message = self._message(chosen, variables)
        email["text"], email["html"] = message.text, message.html
        if self.document.policy.category == "optional":
            unsubscribe.add_link(email, unsubscribe_url or unsubscribe.SAMPLE_URL, chosen)
        if message.images:
            used = {self.images[name].sha256: self.images[name] for name in message.images}
            email["images"] = [images.entry(file) for file in used.values()]
        if self.document.attachments and (files := self.document.attachments_for(chosen)):
            email["attachments"] = [file.entry(fixed=True) for file in files]
        return email

    def _message(self, locale: str, variables: dict[str, Any]) -> Filled:
        wording, part = self.document.wording[locale].email, f"wording.{locale}.email"
        assert wording
        has_shared_layout, is_rtl = bool(self.document.shared_layout), languages.direction(locale) == "rtl"
        if wording.html:
            text = self._body(f"{part}.body", variables).text if wording.body else None
            message = self._html(f"{part}.html", variables, with_text=text is None)
            message.text = f"{message.text}\n" if text is None else text
        else:
            message = self._body(f"{part}.body", variables)
        if has_shared_layout:
            message = layouts.around(message, self._html(shared.layout_part(locale), variables))
        if is_rtl and (has_shared_layout or not wording.html):
            message.html = layouts.right_to_left(message.html, locale)
        return message if has_shared_layout or wording.html else layouts.around(message, self._plain_layout)

    def _run(self, part: str, variables: dict[str, Any]) -> Skeleton:
        expansion = self.expansion(part)
        for line, message in expansion.faults:
            raise RenderError(message, part=part, line=line)
        return self.run(expansion.text, part, variables)

    def run(self, source: str, part: str, variables: dict[str, Any]) -> Skeleton:
        """`source` has its clauses written out."""
        template = self.compile(source, part)
        try:
            return skeleton.run(
                template, variables, is_html=part.endswith(".html"), is_markup=part.endswith("email.body")
            )
        except LiquidError as error:
            explained = _explain(error, part, variables)
            explained.runaway = isinstance(error, ResourceLimitError)
            raise explained from None
        except (ArithmeticError, LookupError, ValueError, TypeError, AttributeError, RecursionError):
            raise RenderError("A filter in the wording cannot use this data.", part=part) from None

    def _plain(self, part: str, variables: dict[str, Any], limit: int) -> str:
        run = self._run(part, variables)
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

    def _body(self, part: str, variables: dict[str, Any]) -> Filled:
        run = self._run(part, variables)
        try:
            parts = markdown.convert(run.frame)
        except RecursionError:
            raise RenderError("This is nested too deeply.", part=part) from None
        values = _linked(parts.links, run, part, variables)
        page = self._with_images(parts.html, parts.images, _as_html(values, parts.in_attributes), part)
        return Filled(parts.text.format(*values), page, parts.images)

    def _html(self, part: str, variables: dict[str, Any], *, with_text: bool = True) -> Filled:
        """An own HTML part, or a shared layout."""
        run = self._run(part, variables)
        try:
            own = own_html.convert(run.frame)
            text = own.text if with_text else ""
        except AssertionError:
            # How Python's parser refuses a section such as <![x.
            raise RenderError("The HTML has a <![ that cannot be read.", part=part) from None
        except RecursionError:
            raise RenderError("This is nested too deeply.", part=part) from None
        if own.misplaced:
            raise RenderError(
                "Data can stand in text, and in a quoted link, alt or title; not in a style, script or comment.",
                part=part,
                line=line_at(run.statement_of(min(own.misplaced))),
            )
        if part.startswith(shared.LAYOUT) and text.count(CONTENT) != 1:
            raise RenderError(f"The layout must show {LAYOUT_SLOT} once, where readers see it.", part=part)
        if with_text and not text:
            raise RenderError("The HTML shows no words, so the text part would be empty.", part=part)
        values = _linked(own.links, run, part, variables)
        page = self._with_images(own.html, own.images, _as_html(values, own.in_attributes), part)
        return Filled(text.format(*values), page, own.images)

    def _with_images(self, page: str, names: tuple[str, ...], values: list[str], part: str) -> str:
        for name in names:
            if name not in self.images:
                raise RenderError(f"There is no image “{name}”.", part=part)
        return page.format(*values, images=self._image_addresses)


@lru_cache(maxsize=64)
def _read_plain_layout(layout: str) -> tuple[str, str, tuple[str, ...]]:
    """Its text, its HTML as a format string, and the names of its images."""
    frame = layout.replace(LAYOUT_SLOT, CONTENT)
    try:
        text = CONTENT if layout == DEFAULT_LAYOUT else own_html.text_of(frame)
    except RecursionError:
        # Such a layout may have been released.
        text = CONTENT
    return text, *image_addresses.to_fields(to_format_string(frame))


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
