"""What became of each row: the signed report, and the follow-up of those not reached."""
