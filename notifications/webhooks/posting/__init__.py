"""Signs, guards and posts every webhook that leaves."""
