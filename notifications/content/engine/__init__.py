"""Liquid and Markdown: how wording and data become a message."""
