"""Notices, attempts, observations and cases: the record, and every operation on it."""
