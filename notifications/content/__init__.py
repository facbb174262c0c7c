"""Templates, their frozen revisions, signatures and rendering."""
