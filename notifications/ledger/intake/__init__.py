"""Intake turns a request into a rendered, queued notice. Start at `services.accept`."""
