"""Lexicons: what one is, how it is read from a file, and how it is stored under a name."""
