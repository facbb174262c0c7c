"""The changes to a template: drafting, submitting, approving, releasing and withdrawing."""
