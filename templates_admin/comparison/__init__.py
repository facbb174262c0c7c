"""Comparing two versions of a template, for whoever submits, reviews or releases it."""
