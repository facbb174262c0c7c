"""From an uploaded file to checked, confirmed rows."""
