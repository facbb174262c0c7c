"""Which provider carries what: pauses, routes and observation mode."""
