"""Retention, erasure and the legal holds that stop both."""
