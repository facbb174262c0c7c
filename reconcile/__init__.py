"""Finds out what became of each notice, by polling, webhooks and bounces, and puts the rest in front of operators."""
