"""Labelled corpora: labels, conversations and splits, as data for `spacy train`."""
