"""A notice's history and next step in plain words, for pages, the API and evidence packs alike."""
