"""The editor's forms: one for each tab, one for conflicts, and one for the preview's options."""
