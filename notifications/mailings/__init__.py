"""Bulk sends from a file, and what became of each row."""
