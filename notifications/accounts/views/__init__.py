"""Pages for signing in, joining, people, API keys and settings."""
