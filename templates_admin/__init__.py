"""The pages, API and command with which templates are written, reviewed, released and withdrawn."""
