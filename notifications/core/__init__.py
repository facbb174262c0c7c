"""Words, ids and database helpers that every other folder uses."""
