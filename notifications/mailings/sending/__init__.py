"""A confirmed mailing on its way out."""
