"""Lexicons shipped with scm_spacy, installed as ``scm_spacy.lexicons``."""
