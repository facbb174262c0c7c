"""Reads what a rendered email shows, and what the check says of its wording."""

from collections import Counter
from html.parser import HTMLParser

from notifications.content.checks.problems import find_problems
from notifications.content.engine.rendering import Renderer
from tests.content.documents import document


class Page(HTMLParser):
    """An HTML part as a mail program shows it, with its lists' numbers and its images' descriptions."""

    def __init__(self, html):
        super().__init__()
        self.text, self.links, self.tags, self._numbers = "", [], Counter(), []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags[tag] += 1
        if tag in ("ol", "ul"):
            self._numbers.append(int(attrs.get("start", 1)) - 1 if tag == "ol" else None)
        elif tag == "li" and self._numbers[-1] is not None:
            self._numbers[-1] = int(attrs.get("value", self._numbers[-1] + 1))
            self.text += f"{self._numbers[-1]}. "
        elif tag in ("a", "img"):
            self.links.append(attrs.get("href", attrs.get("src")))
            self.text += attrs.get("alt", "")

    def handle_endtag(self, tag):
        if tag in ("ol", "ul"):
            self._numbers.pop()

    def handle_data(self, data):
        self.text += data


def email(body, data=None, *, locale="", zone="UTC", **parts):
    content = document(body, layout="{{ content }}", **parts)
    return Renderer(content).render("email", data or {}, locale=locale, zone=zone)


def text(body, data=None, **options):
    return email(body, data, **options)["text"].removesuffix("\n")


def problems(body="x", sample=None, **parts):
    return [(each.line, each.message) for each in find_problems(document(body, sample=sample, **parts))]


def refusal(body="x", sample=None, **parts):
    """The line and the message of the only problem."""
    [problem] = problems(body, sample, **parts)
    return problem
