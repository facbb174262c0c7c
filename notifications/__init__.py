"""The apps on which the rest builds: templates, providers, the ledger, suppression, mailings and evidence."""
