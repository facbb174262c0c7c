"""The console pages for suppressions."""
