"""People, their roles, API keys, and the settings of this instance."""
