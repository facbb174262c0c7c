"""Compliance's desk: drafts, previews, approval and release."""
