"""Continuous background jobs on django-q2: chains of short tasks, and their network calls."""
