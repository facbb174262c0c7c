"""The console pages about a recipient, legal holds and privacy."""
