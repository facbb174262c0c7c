"""The pages that list notices and tell the story of one."""
