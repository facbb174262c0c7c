"""Seals, their verification, evidence packs, retention, erasure and key rotation."""
