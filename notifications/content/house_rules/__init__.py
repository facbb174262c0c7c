"""The rules that compliance sets for wording: required clauses, forbidden phrases and allowed domains."""
