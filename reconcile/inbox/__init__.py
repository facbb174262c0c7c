"""Evidence that arrives unasked or in bulk: webhooks, feeds and returned mail."""
