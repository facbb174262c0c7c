"""A page for each recipient, from which a support agent answers "did my notice arrive?"."""
