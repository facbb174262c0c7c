"""A reader can reach every page of the manual, and no link in it is dead."""

from pathlib import Path
from urllib.parse import urlsplit

from django.utils.text import slugify
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors_of(page):
    tokens = tokens_of(page)
    return [
        slugify(tokens[at + 1].content) for at, token in enumerate(tokens) if token.type == "heading_open"
    ]


def links_of(page):
    """Each relative link and image, as (file, anchor)."""
    inline = [child for token in tokens_of(page) for child in token.children or []]
    urls = [urlsplit(url) for token in inline if (url := token.attrGet("href") or token.attrGet("src"))]
    return [
        ((page.parent / (url.path or page.name)).resolve(), url.fragment) for url in urls if not url.scheme
    ]


def test_every_link_leads_to_a_file_and_one_heading():
    dead = [
        f"{page.name}: {file.name}#{anchor}"
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES]
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchors_of(file).count(anchor) != 1)
    ]
    assert dead == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links_of(ROOT / "README.md")} == set()
