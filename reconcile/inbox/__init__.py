"""What providers and recipients send to us: webhooks, feeds, returned mail, replies and unsubscribes."""
