"""Between the web server and Django: what keeps a slow client or a large file from holding up other requests."""
