"""The record, and the way out."""
