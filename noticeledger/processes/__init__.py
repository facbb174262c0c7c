"""The processes of an instance: starting them, keeping them up, and checking their health."""
