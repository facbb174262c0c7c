"""Proof of what was recorded: seals, verification and evidence packs, with retention and key rotation."""
