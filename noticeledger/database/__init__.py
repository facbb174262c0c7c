"""Reaching the database and bringing it up to date, and running the private one."""
