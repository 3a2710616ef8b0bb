"""spaCy factories and extensions."""
