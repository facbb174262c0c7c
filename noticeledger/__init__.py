"""Settings, URLs, the command, process supervision and the private PostgreSQL."""
