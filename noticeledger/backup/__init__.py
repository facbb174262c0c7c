"""Making a backup file, and restoring from one."""
