"""Turns a Word file into an email's body. mammoth reads it, once what mammoth leaves out has been spelt out."""
