"""Inviting people, changing what they may do, and ending or restoring their access."""
