"""What became of each row, and what staff do about those not reached."""
