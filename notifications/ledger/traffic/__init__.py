"""Which provider carries what, as it stands now. `controls` changes it."""
