"""Reads a table as people save one: CSV with any usual separator, xlsx or JSON, a row at a time."""

from notifications.core.spreadsheets.opening import read_table
from notifications.core.spreadsheets.rows import Row, Table, column_key

__all__ = ["Row", "Table", "column_key", "read_table"]
