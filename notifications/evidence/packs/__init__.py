"""Evidence packs: signed zips that someone outside can check with no access to the instance."""
