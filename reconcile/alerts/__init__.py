"""Conditions that need a person: raised once, passed on, and cleared."""
