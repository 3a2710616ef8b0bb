"""Turn words and sentences into unit vectors. spaCy and torch load only when they are used."""
