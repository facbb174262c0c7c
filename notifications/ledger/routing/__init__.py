"""Changes to how providers and templates are run: pauses, routes and observation mode."""
