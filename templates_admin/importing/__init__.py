"""Bringing wording in from Word and HTML files."""
