"""The processes of an instance: starting them, keeping them up, and asking how they are."""
