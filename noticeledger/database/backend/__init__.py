"""Django's PostgreSQL backend, on watched connections. Django looks for the module `base`."""
