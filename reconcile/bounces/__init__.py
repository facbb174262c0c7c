"""Reading the mail that comes back: bounces, complaints and automatic replies."""
