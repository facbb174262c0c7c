"""Renders wording with every branch at once. A mark stands in the place of each field and condition."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from liquid.exceptions import LiquidError
from liquid.token import TOKEN_CONTENT, TOKEN_EXPRESSION, TOKEN_OUTPUT, TOKEN_TAG

from notifications.content.document import (
    Document,
    EmailWording,
    Sender,
    SharedText,
    SharedWording,
    Wording,
)
from notifications.content.engine import filters, shared
from notifications.content.engine.limits import check_closed
from notifications.content.engine.rendering import Renderer
from notifications.content.engine.skeleton import ENVIRONMENT
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from templates_admin.comparison import liquid_words

_PREFIX = "mark" + secrets.token_hex(6)
# Markup reads a field's mark as a word. A condition's is in quotation marks, which bold and italics may touch.
MARK = re.compile(rf"(?:\u2e02|%E2%B8%82)?{_PREFIX}(\d+)x(?:\u2e03|%E2%B8%83)?")
# Prints nothing, but makes a line that holds only tags count as one.
_EMPTY_TAG = "{% # %}"
_LINE_START = re.compile(r"\s*(?:(?:-|\d{1,3}\.|#{1,6}|>)[ \t]+)*(?:\|[ \t]*)?")
_RULE = re.compile(r"[ \t]*-[- \t]*(?:\n|$)")
_LITERAL = re.compile(r""""[^"]*"|'[^']*'""")
_ASSIGNED = re.compile(r"{%-?\s*(?:assign|capture|for)\s+([\w-]+)")
_ROOT = re.compile(r"[\w-]*")
_FIXED_WORDS = {
    "endif": "End of condition",
    "endunless": "End of condition",
    "endcase": "End of condition",
    "endfor": "End of repeated part",
    "endcapture": "End of what is kept",
    "break": "No more items are shown",
    "continue": "The rest is left out for this item",
}


class Mark(NamedTuple):
    kind: Literal["field", "condition"]
    words: str
    # For a field that is only formatted: its name, and what a sample gives.
    name: str = ""
    example: str = ""


@dataclass(frozen=True)
class Message:
    """Each part is empty where the wording has none. `MARK` finds the places of `marks`, with their numbers."""

    marks: list[Mark]
    subject: str = ""
    html: str = ""
    # Only where the author wrote both parts. Otherwise it is made from the same wording as the HTML.
    text: str = ""
    sms: str = ""


def _statements(source: str) -> Iterator[tuple[str, str]]:
    """Text, outputs and tags in order, as a token's kind or a tag's name, with the text or expression."""
    try:
        check_closed(source)
        tokens = list(ENVIRONMENT.tokenizer()(source))
    except LiquidError as error:
        raise Refused(f"This is not valid Liquid: {error.message}.") from None
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        expression = following.value if following and following.kind == TOKEN_EXPRESSION else ""
        if token.kind == TOKEN_CONTENT:
            yield TOKEN_CONTENT, token.value
        elif token.kind in (TOKEN_OUTPUT, TOKEN_TAG):
            yield token.value if token.kind == TOKEN_TAG else TOKEN_OUTPUT, expression


class _Source:
    """Liquid that is being written. In markup, a mark keeps clear of what makes a line an item, heading or row."""

    def __init__(self, *, is_markup: bool) -> None:
        self._is_markup = is_markup
        # Each piece, and whether it is text.
        self._pieces: list[tuple[str, bool]] = []
        self._waiting = ""
        self._starts_line = True

    def text(self, text: str) -> None:
        if self._waiting and text.strip():
            indent = len(text) - len(text.lstrip())
            is_new_line = self._starts_line or "\n" in text[:indent]
            start = found.end() if is_new_line and (found := _LINE_START.match(text)) else indent
            if is_new_line and _RULE.match(text, indent):
                start, self._waiting = indent, f"{self._waiting}\n"
            text, self._waiting = text[:start] + self._waiting + text[start:], ""
        self._pieces.append((text, True))
        last_line = text.rpartition("\n")[2]
        self._starts_line = not last_line.strip() and (self._starts_line or "\n" in text)

    def statement(self, liquid: str, *, may_be_block: bool = False) -> None:
        if self._waiting:
            self._pieces.append((self._waiting + "\n" * (may_be_block and self._starts_line), True))
        self._pieces.append((liquid, False))
        self._waiting, self._starts_line = "", False

    def opening(self, mark: str) -> None:
        """Goes before the next words."""
        if self._is_markup:
            self._waiting += mark
            self._pieces.append((_EMPTY_TAG, False))
        else:
            self.text(mark)

    def closing(self, mark: str) -> None:
        """Goes after the last words."""
        if not self._is_markup or self._waiting:
            self.text(mark)
            return
        index = len(self._pieces) - 1
        while index >= 0 and (self._pieces[index][0] == _EMPTY_TAG or not self._pieces[index][0].strip()):
            index -= 1
        if index >= 0 and self._pieces[index][1]:
            text = self._pieces[index][0]
            words = text.rstrip().removesuffix("|").rstrip(" \t")
            if "\n" in words and _RULE.fullmatch(words.rpartition("\n")[2]):
                mark = f"\n{mark}"
            self._pieces[index] = words + mark + text[len(words) :], True
        else:
            self._pieces.append((mark, True))
        self._pieces.append((_EMPTY_TAG, False))

    def __str__(self) -> str:
        def written(piece: str, is_text: bool) -> str:
            looks_like_liquid = is_text and ("{{" in piece or "{%" in piece or piece.endswith("{"))
            return f"{{% raw %}}{piece}{{% endraw %}}" if looks_like_liquid else piece

        return "".join(written(*each) for each in self._pieces) + self._waiting


class _Marker:
    """Replaces the fields and conditions of one language's wording with marks."""

    def __init__(self, document: Document, locale: str) -> None:
        self.marks: list[Mark] = []
        self._renderer = Renderer(document)
        self._samples = [
            {**data, filters.LOCALE: locale, filters.ZONE: "UTC"} for data in document.samples.values()
        ]
        self._yes_or_no = {
            name
            for name, schema in document.fields.items()
            if isinstance(schema, dict) and schema.get("type") == "boolean"
        }
        self._fields: dict[str, Mark] = {}
        # A sample's value would mislead where the wording sets the same name itself.
        texts = [text for part, text in shared.sources(document) if part.split(".")[1] == locale]
        texts += [shared.text_of(each, locale) for each in document.shared.values()]
        self._assigned = set(_ASSIGNED.findall(" ".join(texts)))

    def _place(self, mark: Mark) -> str:
        self.marks.append(mark)
        place = f"{_PREFIX}{len(self.marks) - 1}x"
        return place if mark.kind == "field" else f"\u2e02{place}\u2e03"

    def _example(self, expression: str) -> str:
        for data in self._samples:
            with suppress(Refused):
                if text := self._renderer.run(f"{{{{ {expression} }}}}", "example", data).as_text().strip():
                    return text
        return ""

    def _field(self, expression: str) -> Mark:
        name = liquid_words.plain_field(expression)
        is_data = name and _ROOT.findall(name)[0] not in self._assigned
        example = self._example(expression) if is_data else ""
        return Mark("field", liquid_words.value(expression), example and liquid_words.value(name), example)

    def _tag_words(self, name: str, expression: str, open_tags: list[tuple[str, str]]) -> str:
        outer, subject = open_tags[-1] if open_tags else ("", "")
        match name:
            case "if" | "unless":
                return f"{name.capitalize()} {liquid_words.condition(expression, self._yes_or_no)}:"
            case "elsif":
                return f"Otherwise, if {liquid_words.condition(expression, self._yes_or_no)}:"
            case "when":
                return f"If {liquid_words.value(subject)} is {liquid_words.choices(expression)}:"
            case "else" if outer == "for":
                return f"If there is no {liquid_words.value(subject.replace(',', ' '))}:"
            case "else":
                return f"For any other {liquid_words.value(subject)}:" if outer == "case" else "Otherwise:"
            case "for":
                return f"For each {liquid_words.value(expression)}:"
            case "assign":
                target, _, source = expression.partition("=")
                return f"From here, {liquid_words.value(target)} stands for {liquid_words.value(source)}"
            case "capture":
                return f"Kept to be shown as {liquid_words.value(expression)}:"
        return _FIXED_WORDS.get(name, "")

    def rewrite(self, source: str, *, is_markup: bool = False, is_layout: bool = False) -> str:
        written = _Source(is_markup=is_markup)
        open_tags: list[tuple[str, str]] = []
        for name, expression in _statements(source):
            if name == TOKEN_CONTENT:
                written.text(expression)
            elif name == TOKEN_OUTPUT:
                if _LITERAL.fullmatch(expression) or (is_layout and expression == "content"):
                    written.statement(f"{{{{ {expression} }}}}")
                else:
                    if expression not in self._fields:
                        self._fields[expression] = self._field(expression)
                    written.text(self._place(self._fields[expression]))
            elif name == "render":
                written.statement(f"{{% render {expression} %}}", may_be_block=True)
            else:
                words = self._tag_words(name, expression, open_tags)
                mark = words and self._place(Mark("condition", words))
                if name in ("if", "unless", "case", "for"):
                    open_tags.append((name, expression))
                elif name in ("endif", "endunless", "endcase", "endfor"):
                    del open_tags[-1:]
                (written.closing if mark and name.startswith("end") else written.opening)(mark)
        return str(written)

    def rewrite_shared(self, wording: SharedWording, locale: str) -> SharedWording:
        source, is_layout = shared.text_of(wording, locale), wording.kind == "layout"
        marked = self.rewrite(source, is_markup=not is_layout, is_layout=is_layout)
        text = SharedText().model_copy(update={"html" if is_layout else "body": marked})
        return wording.model_copy(update={"wording": {locale: text}})


def render(document: Document, locale: str) -> Message:
    """Raises `Refused` for wording that is not valid."""
    marker, wording = _Marker(document, locale), document.wording[locale]
    library = {key: marker.rewrite_shared(each, locale) for key, each in document.shared.items()}
    email = wording.email or EmailWording()
    # Not validated, since the marks can make a text longer than an author's may be.
    marked = EmailWording.model_construct(
        # The real subject is rendered apart, since all its branches together may be too long for one.
        subject="Subject",
        body=marker.rewrite(email.body, is_markup=True),
        html=marker.rewrite(email.html),
    )
    changes = {
        "default_locale": locale,
        "wording": {locale: Wording(email=marked)},
        "sender": Sender(address="sender@example.com"),
        "shared": library,
    }
    renderer = Renderer(document.model_copy(update=changes))

    def plain(source: str) -> str:
        expansion = shared.Expansion(marker.rewrite(source), locale, library)
        for _, fault in expansion.faults:
            raise Refused(fault)
        return renderer.run(expansion.text, "plain", {}).as_text(strip=True)

    sent = renderer.render(Channel.EMAIL, {}, locale=locale, zone="UTC") if wording.email else {}
    return Message(
        marker.marks,
        subject=plain(email.subject),
        html=sent.get("html", ""),
        text=sent["text"] if email.html and email.body else "",
        sms=plain(wording.sms.body) if wording.sms else "",
    )
