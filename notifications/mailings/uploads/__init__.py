"""A mailing's files, from the upload to checked and confirmed rows."""
