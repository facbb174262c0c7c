"""Leads an empty instance's admin to the first real notice."""
