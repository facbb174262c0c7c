"""Derives plain text from HTML: what a reader sees, in reading order, with each link's address."""

import re
from urllib.parse import unquote

import lxml.html
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml.html import HtmlElement

_CONFIG = ParserConfig(css=CSS_PROFILES["strict"])
_MAX_DEPTH = 250
# Mail programs show what follows these, and the parser would drop it.
_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_HIDES = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?![.\d]))"
    r"|^(?=.*(?<![\w-])max-height\s*:\s*0(?![.\d]))(?=.*overflow\s*:\s*hidden)",
    re.IGNORECASE | re.DOTALL,
)
_CSS_TOKEN = re.compile(r"/\*.*?(?:\*/|\Z)|([{}])", re.DOTALL)
_SELECTOR = re.compile(r"(\w*)([.#][\w-]+)")
_CELLS = ("td", "th")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "caption", "tr", *_CELLS)
_BLOCKS = ("table", "ul", "ol", "br", "hr", "pre", "blockquote")
_PARAGRAPHS = ("p", "div", "h1", "h2", "h3", "h4", "h5", "h6")
_BLANK_LINES = re.compile(r"\n{3,}")


def to_text(html: str) -> str:
    """Without what is hidden, such as a preheader. Raises RecursionError if the tags are nested too deeply."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The last tag keeps an empty page from being an error.
    page = lxml.html.document_fromstring(f"{_END_OF_PAGE.sub('', html)}<br>".encode(), parser)
    if page.xpath(f"boolean({'/*' * _MAX_DEPTH})"):
        raise RecursionError
    _remove_hidden(page)
    for image in list(page.iter("img")):
        image.tag, image.text = "span", f" {alt} " if (alt := image.get("alt", "").strip()) else ""
    for link in page.iter("a"):
        _write_address(link)
    for rule in page.iter("hr"):
        rule.text = "----------"
    _flatten_tables(page)
    for element in page.iter():
        # Margins and alignment would become spaces.
        for name in ("style", "align", "valign"):
            element.attrib.pop(name, None)
    lines = (line.rstrip() for line in Inscriptis(page, _CONFIG).get_text().split("\n"))
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip("\n")


def _hidden_by_styles(page: HtmlElement) -> set[tuple[str, str]]:
    """The tag, if any, and the class or id of each simple selector that hides. Rules under @media do not count."""
    hidden: set[tuple[str, str]] = set()
    for style in page.iter("style"):
        depth, selectors, text = 0, "", ""
        for piece in filter(None, _CSS_TOKEN.split(style.text or "")):
            if piece == "{":
                depth, selectors, text = depth + 1, text.rpartition(";")[2], ""
            elif piece == "}":
                if depth == 1 and _HIDES.search(text):
                    simple = (_SELECTOR.fullmatch(each.strip()) for each in selectors.split(","))
                    hidden |= {(each[1].lower(), each[2]) for each in simple if each}
                depth, text = max(depth - 1, 0), ""
            else:
                text += piece
    return hidden


def _remove_hidden(page: HtmlElement) -> None:
    hidden = _hidden_by_styles(page)
    for element in page.xpath("/*//*[@style or @class or @id or @hidden]"):
        names = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
        if (
            "hidden" in element.attrib
            or _HIDES.search(element.get("style", ""))
            or any((tag, name) in hidden for name in names for tag in ("", element.tag))
        ):
            element.drop_tree()


def _append(element: HtmlElement, text: str) -> None:
    """Directly after its last words."""
    while len(element) and not (element[-1].tail or "").strip() and element[-1].text_content().strip():
        element = element[-1]
    if len(element):
        element[-1].tail = (element[-1].tail or "").rstrip() + text
    else:
        element.text = (element.text or "").rstrip() + text


def _write_address(link: HtmlElement) -> None:
    target, words = link.get("href", "").strip(), link.text_content()
    if target and target[0] != "#" and words.strip() not in (target, unquote(target).removeprefix("mailto:")):
        _append(link, f" ({target}){' ' if words[-1:].isspace() else ''}")


def _flatten_tables(page: HtmlElement) -> None:
    """A row of short cells becomes a line, as a marked-up table's does. Other cells only arrange the page."""
    for row in list(page.iter("tr")):
        cells = [cell for cell in row if cell.tag in _CELLS]
        filled = [index for index, cell in enumerate(cells) if cell.text_content().strip()]
        is_line = len(filled) > 1 and not any(
            next(cell.iterdescendants(*_BLOCKS), None) is not None
            or sum(bool(each.text_content().strip()) for each in cell.findall("*") if each.tag in _PARAGRAPHS)
            > 1
            for cell in cells
        )
        if is_line:
            # An empty cell under a heading keeps its place.
            for cell in cells[filled[0] + 1 : filled[-1] + 1]:
                cell.text = f" | {cell.text or ''}"
            for cell in cells:
                for inline in list(cell.iter(*_CELLS, *_PARAGRAPHS)):
                    inline.tag, inline.tail = "span", f" {inline.tail or ''}"
    for element in list(page.iter(*_TABLE_PARTS)):
        element.tag = "div" if element.tag in ("thead", "tbody", "tfoot", "tr") else "p"
