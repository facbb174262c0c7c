"""Templates as files, for keeping in version control."""
