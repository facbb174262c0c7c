"""Walks the console as a person would, by its links, and keeps each page that shows something new."""

import html
import re
from collections import Counter
from itertools import product
from urllib.parse import urljoin, urlsplit

from django.urls import resolve

# Pages of one route differ with their record's state, and lead on to different pages.
_TRIES = 5
# Warnings, messages and tones come and go on every page, so they make no page new by themselves.
_PASSING = re.compile(r'<div (class="note note-warn standing"|role="status")>.*?</div>|\b(tag|tone)-\w+')


def _classes(text):
    return set(" ".join(re.findall(r' class="([^"]*)"', text)).split())


def _route(url):
    return resolve(urlsplit(url).path).url_name


class Tour:
    def __init__(self):
        self.reached = set()
        self.pages = []
        self._seen = set()

    def note(self, response, keep=False):
        """Keep a page if it has a template or a class that its route has not shown yet."""
        path = response.request["PATH_INFO"]
        self.reached |= {_route(path), *(_route(url) for url, _ in response.redirect_chain)}
        if response.streaming or "text/html" not in response["Content-Type"]:
            return False
        main = _PASSING.sub("", response.text.partition("<main")[2])
        own = _classes(main) | {template.name for template in response.templates}
        features = {*_classes(response.text), *product([_route(path)], own)}
        if keep or features - self._seen:
            self._seen |= features
            self.pages.append(response)
        return True

    def get(self, browser, url, status=200, keep=False):
        self.reached.add(_route(url))
        response = browser.get(url, follow=True)
        assert response.status_code == status, url
        return response if self.note(response, keep) else None

    def post(self, browser, url, fields=None, status=200):
        self.reached.add(_route(url))
        response = browser.post(url, fields, follow=True)
        assert response.status_code == status, url
        self.note(response)
        return response

    def walk(self, browser, *starts, only_new=False):
        waiting, tries = list(starts), Counter()
        known = set(self.reached) if only_new else set()
        for url in waiting:
            if not (response := self.get(browser, url)):
                continue
            for link in re.findall(r'<a [^>]*href="([/?][^"#]*)', response.text):
                target = urlsplit(urljoin(response.request["PATH_INFO"], html.unescape(link)))
                if target.path.startswith("/api/") or target.geturl() in waiting:
                    continue
                route = _route(target.path)
                tries[route] += 1
                if route not in known and tries[route] <= (_TRIES if resolve(target.path).kwargs else 2):
                    waiting.append(target.geturl())
