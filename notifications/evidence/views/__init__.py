"""The console pages for proof and privacy."""
