"""Keeps each language's wording in step with its source, which is the wording in the default locale."""
