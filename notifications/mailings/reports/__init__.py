"""A mailing's signed report, and erasure and retention of its rows."""
