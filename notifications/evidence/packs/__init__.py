"""Evidence packs: making them, and checking them with no database."""
