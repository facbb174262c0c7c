"""Running counts of the ledger, so that reading them costs the same however large it grows."""
