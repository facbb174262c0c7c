"""Every route declares its permission, and nobody is shown a link that they may not follow."""

import html
import re
from collections import defaultdict
from urllib.parse import urljoin, urlsplit

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from noticeledger.api.root import api
from notifications.accounts.roles import Role
from notifications.core.permissions import Permission, has


def routes(patterns):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern
        elif pattern.namespace != api.urls_namespace:
            yield from routes(pattern.url_patterns)


def test_every_page_declares_a_permission():
    found = list(routes(get_resolver().url_patterns))
    assert len(found) > 20
    assert [
        route for route in found if not isinstance(getattr(route.callback, "permission", None), Permission)
    ] == []


def test_every_api_call_needs_a_key(db):
    paths = api.get_openapi_schema()["paths"]
    assert len(paths) > 4
    for path, methods in paths.items():
        for method in methods:
            assert Client().generic(method.upper(), re.sub(r"{\w+}", "1", path)).status_code == 401, path


def test_a_visitor_is_sent_to_sign_in_and_a_wrong_role_is_refused(world):
    assert Client().get("/notices/")["Location"] == "/accounts/login/?next=%2Fnotices%2F"
    assert world.browser("author").get("/notices/").status_code == 403
    assert world.browser("support").post(f"/notices/{world.post()}/reveal/").status_code == 403
    assert Client().get("/admin/").status_code == 404


@pytest.mark.parametrize("role", Role.values)
def test_every_link_and_form_that_a_role_is_shown_is_theirs_to_use(world, role):
    for address in ("reader", "dropped-first", "hard-bounce"):
        world.post(f"{address}@example.com")
    world.work(4, seconds=10)
    browser = world.browser(role)
    waiting, seen = ["/"], defaultdict(set)
    for url in waiting:
        response = browser.get(url, follow=True)
        assert response.status_code == 200, url
        if response.streaming or "text/html" not in response["Content-Type"]:
            continue
        here, page = response.request["PATH_INFO"], response.text
        # django-ninja's reference page is drawn by its script.
        assert page.count("<h1") == 1 or here == "/api-docs/reference/", url
        assert page.count('method="post"') == page.count('name="form_token"'), url
        for action in re.findall(r'<form[^>]* action="([^"]+)"', page):
            target = resolve(urlsplit(urljoin(here, action)).path)
            assert has(response.wsgi_request, target.func.permission), (url, action)
        for link in re.findall(r'<a [^>]*href="([/?][^"]*)"', page):
            target = urlsplit(urljoin(here, html.unescape(link)))
            # A few visits for each route and set of parameter names are enough.
            shape = (resolve(target.path).route, *re.findall(r"(\w+)=", target.query))
            if target.path not in seen[shape] and len(seen[shape]) < 3:
                seen[shape].add(target.path)
                waiting.append(target.geturl())
    assert len(seen) > 5
