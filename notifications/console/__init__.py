"""The base page, shared components and status words."""
