"""The adapters for email and SMS providers, and what they share. Nothing here touches the database or Django."""
