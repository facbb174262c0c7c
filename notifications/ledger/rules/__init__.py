"""The delivery rules, as pure functions with no Django in them. Start at `policy`; `records` has their data."""
