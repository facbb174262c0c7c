"""The instance's keys, keyed hashes, and the encrypted records that hold all personal data."""
