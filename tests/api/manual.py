"""Reads code and tables out of the manual, so that the tests run what users read."""

import os
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
_RUNNERS = {
    "sh": ["sh", "-e", "-c"],
    "python": [sys.executable, "-c"],
    "js": ["node", "--input-type=module", "-e"],
}


def code_in(page):
    """Each fenced block that names its language, as (language, code), under the heading above it."""
    tokens, blocks, heading = MarkdownIt().parse((ROOT / page).read_text()), {}, ""
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[position + 1].content
        elif token.type == "fence" and token.info:
            assert heading not in blocks, f"{page} has two blocks under {heading}"
            blocks[heading] = token.info, token.content
    return blocks


def command(language, code):
    return [*_RUNNERS[language], code]


def environment(**variables):
    """With no proxy, since the server is on loopback."""
    return {name: value for name, value in os.environ.items() if "proxy" not in name.lower()} | variables


def run(language, code, cwd=None, **variables):
    result = subprocess.run(
        command(language, code),
        env=environment(**variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
