"""Seals: signed, chained Merkle roots over the rows that never change."""
