"""From a labelled corpus to the data that `spacy train` reads, and ways to enrich that data."""
