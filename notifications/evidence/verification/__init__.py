"""Verification: compares the database with its seals, and derives again what is not sealed."""
