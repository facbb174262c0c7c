"""The second step of a notice: a queued attempt is claimed and handed to a provider."""
