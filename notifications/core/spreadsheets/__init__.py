"""Reads a table as people save one: CSV with any usual separator, xlsx or JSON, a row at a time."""

from notifications.core.spreadsheets.reader import opens_quickly, read_table
from notifications.core.spreadsheets.tables import Table, TableRow, column_key

__all__ = ["Table", "TableRow", "column_key", "opens_quickly", "read_table"]
