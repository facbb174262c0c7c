"""What the register says of each template. It is outside the hash, and audited."""
