"""The person who gets notices: their page, legal holds and erasure."""
