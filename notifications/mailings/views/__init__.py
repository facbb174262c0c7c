"""The pages for preparing, confirming and following a mailing."""
