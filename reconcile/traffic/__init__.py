"""The pages for pauses, routes and observation mode."""
