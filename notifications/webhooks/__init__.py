"""The feed of events, and the webhooks that carry it."""
