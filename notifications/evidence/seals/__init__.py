"""Seals: a signed chain of hashes over the record's rows, by which a later change shows."""
