"""Keys, and the ciphertext that lives apart from the record."""
