"""Asks providers what became of attempts."""
