"""Shows a response in Chromium and lists what is wrong with it."""

import re
from functools import cache
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.test import Client

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 320, "height": 640}

_AXE = """async ([runOnly, exclude, enabled]) => {
  const rules = { "color-contrast": { enabled } };
  const { violations } = await axe.run({ exclude }, { runOnly, rules, iframes: false, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html.slice(0, 150)}`));
}"""
# Each text's colours, with those of what lies behind it.
_COLOURS = """() => [...new Set([...document.querySelectorAll("body *")].map((each) => {
  const { color, fontSize, fontWeight, opacity } = getComputedStyle(each);
  let behind = each;
  const ground = () => getComputedStyle(behind).backgroundColor;
  while (behind.parentElement && ground() === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  const hasText = each.value || [...each.childNodes].some((node) => node.data?.trim());
  const look = [color, fontSize, fontWeight, opacity, ground(), each.className, behind.className];
  return hasText && each.checkVisibility() ? look.join() : "";
}))]"""
SIDEWAYS = """() => {
  const { scrollWidth, clientWidth } = document.documentElement;
  const wide = [...document.querySelectorAll("body *:not(.table *)")].filter(
    (each) => each.getBoundingClientRect().left + Math.max(each.scrollWidth, each.offsetWidth) > clientWidth + 1
      && !each.matches(".table, .unseen, .skip, input, textarea"));
  return scrollWidth > clientWidth ? [`scrolls sideways: ${wide.at(-1)?.outerHTML.slice(0, 150)}`] : [];
}"""
# Judged on the page as the server sent it. Only a comfort or a passkey may need a script, and it starts
# hidden or disabled. A chart's links are out of the tab order, since its table repeats them.
_NEEDS_MORE_THAN_A_KEYBOARD = """(source) => {
  const sent = new DOMParser().parseFromString(source, "text/html");
  const comfort = ":is([hidden], :disabled):is([data-copy], [data-own-zone], [data-passkey]), .plot";
  const all = (selector) => [...sent.querySelectorAll(selector)].filter((each) => !each.closest(comfort));
  return [
    ...all("button:not([popovertarget])").filter((button) => !button.form || button.type === "button"),
    ...all("button:is([hidden], :disabled):not([type=button])"),
    ...all("input, select, textarea").filter((field) => !field.form && !field.readOnly && !field.closest("[hidden]")),
    ...all("form[hx-post]:not([method=post])"),
    ...all("form:has(input:not([type=hidden]), select, textarea):not(:has(button, [data-passkey]))"),
    ...all(":is([hx-get], [hx-post]):not([hx-trigger], form, a[href]), [hx-trigger*=click], [role=button]"),
    ...all("a[href='#'], :is(a, button, input, select, textarea)[tabindex]"),
    ...all("[tabindex]:not([tabindex='0'], [tabindex='-1'])"),
  ].map((each) => `needs a script or a mouse: ${each.outerHTML.slice(0, 150)}`);
}"""
# With no tabindex but 0 and -1, what takes the focus is what Tab reaches. Links that look alike are tried once.
_TAKES_NO_VISIBLE_FOCUS = """(known) => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  // The invisible box whose calendar a picker's button opens.
  const pickerSource = ".picker > input:not([data-picker])";
  const skipped = [...known, "[hidden]", ":disabled", "[type=hidden]", ".plot", ".menu-button", pickerSource].join();
  const tried = new Set();
  return [...document.querySelectorAll("a[href], button, input, select, textarea, summary, [tabindex='0']")]
    .filter((each) => {
      const look = each.matches("a") ? [each, each.parentElement].map((e) => e.tagName + e.className).join() : each;
      if (each.closest(skipped) || tried.has(look)) return false;
      tried.add(look);
      each.focus({ preventScroll: true });
      const { outlineStyle, outlineWidth, opacity } = getComputedStyle(each);
      const shows = outlineStyle !== "none" && parseFloat(outlineWidth) >= 2 && opacity > 0 && each.offsetWidth > 1;
      return document.activeElement !== each || !shows;
    })
    .map((each) => `takes no visible focus: ${each.outerHTML.slice(0, 150)}`);
}"""
_CUT_OFF = """() => [...document.querySelectorAll(".table")]
  .filter((table) => table.scrollWidth > table.clientWidth).map((table) => `is cut off: ${table.ariaLabel}`)"""
# The tour's readers are not in UTC. What programs send and get, in pre and code, keeps its own notation.
_FOR_PROGRAMS = re.compile(r"<(pre|code|textarea)\b.*?</\1>|<[^>]*>", re.DOTALL)
_NOT_PLAIN = re.compile(r"[\w-]+@\d+\b|\d\d:\d\d UTC")


@cache
def _static(path):
    response = Client().get(path)
    return {
        "status": response.status_code,
        "content_type": response["Content-Type"],
        "body": response.getvalue(),
    }


class Inspector:
    """Answers the browser's requests itself, so the answer to a POST can be shown like any other page."""

    def __init__(self, page):
        self.page, self._response, self._menus = page, None, set()
        self._colours = set()
        page.add_init_script(f"if (window === top) {{ {Axe().axe_script} }}")
        page.route("**/*", self._answer)

    def _answer(self, route):
        path = urlsplit(route.request.url).path
        if route.request.is_navigation_request():
            route.fulfill(headers=dict(self._response.headers), body=self._response.content)
        else:
            route.fulfill(**(_static(path) if path.startswith("/static/") else {"status": 204}))

    def show(self, response):
        self._response = response
        self.page.set_viewport_size(WIDE)
        self.page.goto(f"http://localhost{response.request['PATH_INFO']}")

    def faults(self, response):
        self.show(response)
        # The frame is half of a small page, so it is judged once for each menu.
        menu = tuple(re.findall(r'class="nav-section"[^>]*>([^<]*)', response.text))
        known = [".shell > header", ".shell > footer"] if menu and menu in self._menus else []
        self._menus.add(menu)
        found = self.page.evaluate(_AXE, [WCAG, known, False])
        found += self.page.evaluate(_NEEDS_MORE_THAN_A_KEYBOARD, response.text)
        found += self.page.evaluate(_TAKES_NO_VISIBLE_FOCUS, known) + self.page.evaluate(_CUT_OFF)
        # Contrast is axe's slowest rule, so it is judged where a page has colours that none before had.
        if colours := set(self.page.evaluate(_COLOURS)) - self._colours:
            self._colours |= colours
            for scheme in ("dark", "light"):
                self.page.emulate_media(color_scheme=scheme)
                found += [
                    f"{scheme} {each}" for each in self.page.evaluate(_AXE, [["color-contrast"], known, True])
                ]
        self.page.set_viewport_size(NARROW)
        found += self.page.evaluate(SIDEWAYS) + self.page.evaluate(_CUT_OFF)
        if not response.request["PATH_INFO"].startswith("/api-docs/"):
            words = _FOR_PROGRAMS.sub(" ", response.text)
            found += [f"is not in the reader's terms: {each}" for each in _NOT_PLAIN.findall(words)]
        if response.text.count("<h1") != 1:
            found.append("has not one h1")
        return [f"{response.request['PATH_INFO']} {fault}" for fault in found]
