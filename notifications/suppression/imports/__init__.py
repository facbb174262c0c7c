"""Imports the suppression lists that providers export."""
