"""The record in plain words, for pages, the API and evidence packs alike."""
