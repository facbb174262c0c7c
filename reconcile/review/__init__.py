"""The review queue, where a person settles what evidence did not."""
