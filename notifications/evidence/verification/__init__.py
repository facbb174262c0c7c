"""Compares the record with its seals, and each state with its evidence."""
