"""Finds the hosts that wording links to."""

import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote, urlsplit

import idna
import regex

from notifications.content.house_rules.branches import CLAUSE, DATA, LINK, Run, follow
from notifications.content.house_rules.visible_text import VisibleText

FROM_DATA = DATA
_FROM_DATA = re.compile(f"[{DATA}{LINK}]")
_IN_LINK = rf"[\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}0-9\-._~:/\\?#@!$&+,;=%{DATA}{LINK}]"
# What mail programs and phones make a link of, though it is not marked up as one.
_WRITTEN_OUT = regex.compile(
    rf"(?:https?://|mailto:|{LINK}|(?<![^\W_]|[.@/-])(?:www\.|(?![\w.+-]{{1,64}}@)(?:[a-z0-9-]{{1,63}}+\.){{1,9}}"
    rf"(?:[a-z]{{2,}}(?=/)|(?:com|net|org)\b))){_IN_LINK}*+",
    regex.IGNORECASE,
)
_LAST_WORD = regex.compile(rf"(?r){_IN_LINK}*+\Z")
# What follows cannot change where a link leads.
_UP_TO_PATH = re.compile(r"https?://[^/?#]+[/?#]", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*:(?!\d+(?:/|$))|tel:", re.IGNORECASE)
_AUTHORITY = re.compile(r"/*([^/?#]*)")


def ascii_host(name: str) -> str:
    """The name as DNS has it. Raises ValueError if it is none."""
    return idna.encode(name.removesuffix("."), uts46=True).decode()


def is_within(host: str, domains: Collection[str]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


def hosts_of(link: str) -> Iterator[str]:
    """`FROM_DATA` if the caller has a say in it. What is no host name is given as it stands, and matches no domain."""
    # As browsers read it.
    link = re.sub(r"[\t\n\r]", "", link).strip().replace("\\", "/")
    scheme = found[0].lower() if (found := _SCHEME.match(link)) else ""
    if scheme == "tel:" or link[:1] in ("", "#"):
        return
    if scheme == "mailto:":
        addresses = unquote(link[len(scheme) :].partition("?")[0]).split(",")
        authorities = [address.rpartition("@")[2] for address in addresses if address]
    else:
        authorities = _AUTHORITY.findall(link[len(scheme) :])[:1]
    for authority in authorities:
        try:
            yield (
                FROM_DATA
                if _FROM_DATA.search(authority)
                else ascii_host(urlsplit(f"//{authority}").hostname or "")
            )
        except ValueError:
            yield authority or link


def _without_path(run: Run) -> Run:
    found = _UP_TO_PATH.match(run.text)
    return Run(found[0], run.offset) if found else run


def _joined(begun: Run, run: Run) -> Run:
    return _without_path(Run(begun.text + run.text, begun.offset if begun.text else run.offset))


def _written_out(runs: list[Run]) -> set[Run]:
    links = set()

    def step(begun: Run, run: Run) -> Run:
        text = begun.text + run.text
        last = _LAST_WORD.search(text)
        end = last.start() if last else len(text)
        for link in _WRITTEN_OUT.finditer(text[:end]):
            offset = begun.offset if link.start() < len(begun.text) else run.offset
            links.add(Run(link[0].rstrip(".,;:!?_"), offset))
        return _without_path(Run(text[end:], begun.offset if end < len(begun.text) else run.offset))

    follow([*(run for run in runs if not run.text.startswith(CLAUSE)), Run(" ", 0)], step)
    return links


def find(text: VisibleText) -> set[tuple[int, str]]:
    """The host of each link on each way through the text, with the link's offset."""
    links = _written_out(text.runs).union(*(follow(target, _joined) for target in text.link_targets))
    return {(link.offset, host) for link in links for host in hosts_of(link.text)}
