"""The backup file: making one, and restoring from one."""
