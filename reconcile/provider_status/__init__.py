"""How each provider is set up and how it is doing: the Providers page and the check-up that `doctor` prints."""
