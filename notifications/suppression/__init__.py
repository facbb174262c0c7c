"""Addresses that must not be written to, each with its grounds: a bounce, a complaint or an opt-out."""
