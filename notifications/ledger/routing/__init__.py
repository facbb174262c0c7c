"""Which provider sends what, and when it does not: routes, pauses and observation mode."""
