"""One module for each provider, with the helpers that only it needs beside it."""
