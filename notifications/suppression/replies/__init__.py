"""Decides whether a recipient's reply asks to stop. It uses no database."""
