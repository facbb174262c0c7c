"""Where evidence comes from: the providers page, the inbox page and the check-up."""
