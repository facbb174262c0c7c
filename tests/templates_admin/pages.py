"""Fills in a page's form as a browser without JavaScript would."""

from html.parser import HTMLParser

from bs4 import BeautifulSoup


class _Form(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._open = {}, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "input" and (attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs):
            self.values[attrs["name"]] = attrs.get("value", "on" if "checked" in attrs else "")
        elif tag in ("textarea", "select"):
            self._open = attrs["name"]
        elif tag == "option" and ("selected" in attrs or self._open not in self.values):
            self.values[self._open] = attrs["value"]

    def handle_data(self, data):
        if self._open and self.lasttag == "textarea":
            self.values[self._open] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None


def form_values(response):
    assert response.status_code == 200
    form = _Form()
    form.feed(response.text)
    return form.values


def select(response, selector):
    return BeautifulSoup(response.text, "html.parser").select(selector)


def submit(client, url, **typed):
    return client.post(url, {**form_values(client.get(url)), **typed}, follow=True)


def words(response):
    return " ".join(BeautifulSoup(response.text, "html.parser").main.get_text().split())
