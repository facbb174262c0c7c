"""The pages of clauses, layouts and change sets."""
