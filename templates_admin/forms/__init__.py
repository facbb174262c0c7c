"""The editor's forms, each of which changes one part of a draft."""
