"""Pages for joining, people, API keys, settings and a person's own account."""
