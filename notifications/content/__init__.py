"""Templates: their drafts, revisions, signatures and releases, and checking and rendering their wording."""
