"""The state order and the delivery policy, as pure functions with no Django in them."""
