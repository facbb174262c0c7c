"""Finds every page, filter, search and API list by following links and forms, and times each."""

import itertools
import re
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import datetime
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from django.urls import Resolver404, resolve

from tests.benchmarks.report import judge, percentile, show

ROLES = ("operator", "auditor", "admin", "approver", "author")
_LOOKED_AT_CLOSELY, _CLOSE_SAMPLES = 20, 20
# Values that differ from link to link without making another query of it.
_INCIDENTAL = re.compile(r"\d{4}-\d\d|[0-9a-f-]{32}|^\d+$")
_MOST_PAIRS = 40


class _Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.filters, self.searches = [], [], []
        self._action = self._choices = self._select = None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "a" and attributes.get("href"):
            self.links.append(attributes["href"])
        elif tag == "form":
            self._action, self._choices = attributes.get("action", ""), {}
            if attributes.get("method", "get") == "get":
                self.filters.append((self._action, self._choices))
        elif tag == "select":
            self._select = attributes.get("name")
        elif tag == "option" and self._select and attributes.get("value"):
            self._choices.setdefault(self._select, []).append((self._select, attributes["value"]))
        elif tag == "input" and attributes.get("type") == "search":
            self.searches.append((self._action, attributes["name"]))

    def handle_endtag(self, tag):
        if tag == "select":
            self._select = None


def _queries(choices):
    """Each choice alone, and pairs from any two lists."""
    yield from ([choice] for options in choices for choice in options)
    for lists in itertools.combinations(choices, 2):
        yield from map(list, itertools.islice(itertools.product(*lists), _MOST_PAIRS))


def _shape(url):
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if {"start", "end"} <= query.keys():
        days = (datetime.fromisoformat(query.pop("end")) - datetime.fromisoformat(query.pop("start"))).days
        query["period"] = "long" if days > 7 else "short"
    if query.keys() & {"after", "before"}:
        query = {"page": "later"}
    named = sorted((name, "*" if _INCIDENTAL.search(value) else value) for name, value in query.items())
    return resolve(parts.path).route, tuple(named)


def _crawl(browser, role, seen, terms):
    queue, visited = ["/"], set()
    for url in queue:
        try:
            shape = _shape(url)
        except Resolver404:
            continue
        # Pages without a query are read again as each role, which may see other links on them.
        if urlsplit(url).netloc or shape in visited or (shape in seen and shape[1]):
            continue
        visited.add(shape)
        with browser.stream("GET", url) as reply:
            if reply.is_redirect:
                queue.append(reply.headers["Location"])
            # A download is no page.
            if reply.status_code != 200 or "text/html" not in reply.headers["Content-Type"]:
                continue
            page = _Page(reply.read().decode())
        queue += (urljoin(url, link).partition("#")[0] for link in page.links)
        if not shape[1]:
            for action, choices in page.filters:
                queue += (f"{urljoin(url, action)}?{urlencode(q)}" for q in _queries(list(choices.values())))
        if shape not in seen:
            seen.add(shape)
            yield role, url, None
        for action, field in page.searches:
            if (search := (urlsplit(urljoin(url, action)).path, field)) not in seen:
                seen.add(search)
                yield from ((role, search[0], {field: term}) for term in terms)


def _api_calls(rig, browser, terms):
    document = browser.get("/api/v1/openapi.json").json()

    def values(schema):
        schema = document["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)
        return schema.get("enum") or [v for part in schema.get("anyOf", ()) for v in values(part)]

    for path, methods in document["paths"].items():
        if "get" in methods and "{" not in path:
            given = {each["name"]: values(each["schema"]) for each in methods["get"].get("parameters", ())}
            given |= {"template": ["payout-hold", "login-code"]} if "template" in given else {}
            choices = [[(name, value) for value in options] for name, options in given.items() if options]
            yield from ((None, f"{path}?{urlencode(query)}", None) for query in [[], *_queries(choices)])
    yield None, "/api/v1/notices?limit=1000", None
    yield None, "/api/v1/notices/search", {"address": terms[0]}
    yield None, "/api/v1/notices/search", {"idempotency_key": terms[1]}
    yield None, "/api/v1/suppressions/search", {"address": terms[0]}


def find(rig, terms):
    """Calls, each a role (None for the API), a URL and what to post. `terms` are an address, a key and others."""
    seen, calls = set(), []
    for role in ROLES:
        with rig.browser(role) as browser:
            calls += _crawl(browser, role, seen, terms)
    with rig.browser("admin") as browser:
        # Some pairs of filters are refused by design.
        asked = _api_calls(rig, browser, terms)
        return [*calls, *(c for c in asked if c[2] or browser.get(c[1], headers=rig.key).status_code != 422)]


def of_recipients(rig, terms):
    """These recipients' pages, for the roles that see most on them. The crawl keeps only one such page."""
    with rig.browser("operator") as browser:
        token = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        urls = [
            browser.post("/search/", data={"sought": term, **token}).headers["Location"] for term in terms
        ]
    # The query only gives each role's times a name of their own.
    return [(role, f"{url}?role={role}", None) for role in ("operator", "auditor") for url in urls]


def _time(rig, browser, role, url, fields):
    began = time.perf_counter()
    if role and fields:
        form = {**fields, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        reply = browser.post(url, data=form, follow_redirects=True)
    else:
        reply = browser.request(
            "POST" if fields else "GET", url, json=fields, headers=None if role else rig.key
        )
    reply.raise_for_status()
    return time.perf_counter() - began


def _name(call):
    return f"{call[1]} {call[2] or ''}".strip()


def time_all(rigs, calls, samples=5):
    """For each rig, the times of each call. They are taken in rounds, so that a hiccup does not fall on one."""
    times = [defaultdict(list) for _ in rigs]
    for role, group in itertools.groupby(calls, lambda call: call[0]):
        with ExitStack() as stack:
            browsers = [stack.enter_context(rig.browser(role or "admin")) for rig in rigs]
            for call in list(group) * samples:
                for rig, browser, own in zip(rigs, browsers, times, strict=True):
                    own[_name(call)].append(_time(rig, browser, *call))
    return times


def time_the_slowest(rig, calls, times):
    slowest = sorted(times, key=lambda name: statistics.median(times[name]))[-_LOOKED_AT_CLOSELY:]
    return time_all([rig], [call for call in calls if _name(call) in slowest], _CLOSE_SAMPLES)[0]


def compare(small, large, closely, sizes):
    slowest = sorted(((percentile(times, 0.95), name) for name, times in closely.items()), reverse=True)
    grown = sorted(((min(large[name]) / min(small[name]), name) for name in large), reverse=True)
    typical = statistics.median(map(statistics.median, large.values()))
    show(f"The middle of {len(large)} pages, filters, searches and API lists", f"{typical * 1000:.0f} ms")
    worst, most = slowest[0][0], grown[0][0]
    judge(f"The slowest with {sizes[1]:,} notices", f"{worst * 1000:.0f} ms", "p95 under 100 ms", worst < 0.1)
    for seconds, name in slowest[:8]:
        show(f"  {name} ", f"{seconds * 1000:.0f} ms")
    judge(f"The most that one grew from {sizes[0]:,} notices", f"{most:.2f}x", "at most 1.5x", most <= 1.5)
    for ratio, name in (each for number, each in enumerate(grown) if number < 8 or each[0] > 1.5):
        show(f"  {name} ", f"{ratio:.2f}x, to {min(large[name]) * 1000:.0f} ms")
