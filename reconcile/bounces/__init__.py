"""Parses bounces, complaints and automatic replies. `parser.read_mail` is the way in; nothing here is stored."""
