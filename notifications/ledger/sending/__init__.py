"""Sending: claims queued attempts, submits each once, and keeps to the providers' limits."""
