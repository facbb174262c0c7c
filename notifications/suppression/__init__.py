"""Addresses that are not to be written to. A suppression is a fact about an address, never a state."""
