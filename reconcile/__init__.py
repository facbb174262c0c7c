"""The way back, and operations' desk."""
