"""Releasing and withdrawing a revision, as far as that reads or changes notices."""
