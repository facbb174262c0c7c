"""Addresses: one spelling for each, an opaque key, and a mask."""
