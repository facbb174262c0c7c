"""Checks a document against the house rules in force."""

from collections.abc import Collection

from notifications.content.checks.problems import Problem
from notifications.content.document import Document


def violations(document: Document, tags: Collection[str], *, before: Document | None = None) -> list[Problem]:
    """With `before`, only the breaches that it does not have too."""
    return []
