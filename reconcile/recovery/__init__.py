"""Finds what went out while the database has no record of it, and leads an operator back to sending."""
