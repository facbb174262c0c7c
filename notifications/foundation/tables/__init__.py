"""Reads a table as people save one: CSV with any usual separator, xlsx or JSON, a row at a time."""

from notifications.foundation.tables.opening import read_table
from notifications.foundation.tables.rows import Row, Table, column_key

__all__ = ["Row", "Table", "column_key", "read_table"]
