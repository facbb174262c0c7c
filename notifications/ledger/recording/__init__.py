"""The last step of a notice: evidence is recorded, and the state and suppressions follow from it."""
