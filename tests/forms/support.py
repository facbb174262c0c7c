"""Forms as a browser would post them, and the scenarios with which `test_every_route.py` posts each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urljoin

from bs4 import BeautifulSoup

SCENARIOS = {}


@dataclass
class Scenario:
    # Who opens which page (None for a visitor), and the start of the text of the button that they press.
    role: str | None
    page: str
    button: str
    # What they type or choose, over what the page has filled in. False clears a tick.
    fields: dict = field(default_factory=dict)
    # What makes the open page stale. By default the same form is first sent from another tab.
    change: Callable | None = None
    # Why no change can make this form stale, as for one that only adds a row.
    never_stale: str = ""
    # Buttons to press before that one, as for a preview. The fields are typed at every step.
    first: tuple = ()
    # Completes an action that first asks for a credential. It gets the browser and the page that asks.
    then: Callable | None = None


def scenario(url_name):
    """Registers a function that prepares `world` and returns the Scenario for the route of this name."""

    def register(prepare):
        SCENARIOS[url_name] = prepare
        return prepare

    return register


class PageForm:
    """The form that holds a button, with the values that a browser would post."""

    def __init__(self, browser, response, button):
        assert response.status_code == 200, response
        page = BeautifulSoup(response.text, "html.parser")
        buttons = [b for b in (page.main or page).select("form[method=post] button") if _reads(b, button)]
        buttons = buttons or [b for b in page.select("form[method=post] button") if _reads(b, button)]
        assert buttons, f"No button “{button}” in: {(page.main or page).get_text(' ', strip=True)}"
        pressed = min(buttons, key=lambda b: b.get_text(" ", strip=True) != button)
        form = pressed.find_parent("form")
        self.browser = browser
        self.url = urljoin(
            response.wsgi_request.get_full_path(), pressed.get("formaction") or form.get("action", "")
        )
        self.values = {}
        for control in [*form.select("input[name], textarea[name], select[name]"), pressed]:
            if control.has_attr("name") and not control.has_attr("disabled"):
                self.values.setdefault(control["name"], []).extend(_values(control))

    @classmethod
    def open(cls, browser, url, button):
        return cls(browser, browser.get(url, follow=True), button)

    def submit(self, fields=None, *, follow=True, **request):
        data = {name: value for name, value in (self.values | (fields or {})).items() if value is not False}
        for value in data.values():
            if hasattr(value, "seek"):
                value.seek(0)
        return self.browser.post(self.url, data, follow=follow, **request)


def _reads(button, text):
    return button.get_text(" ", strip=True).startswith(text)


def _values(control):
    if control.name == "textarea":
        return [control.text.removeprefix("\n")]
    if control.name == "select":
        chosen = control.select("option[selected]") or control.select("option")[:1]
        return [option.get("value", option.text) for option in chosen]
    if control.get("type") in ("checkbox", "radio"):
        return [control.get("value", "on")] if control.has_attr("checked") else []
    return [] if control.get("type") == "file" else [control.get("value", "")]
