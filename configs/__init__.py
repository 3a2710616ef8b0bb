"""spaCy configs shipped with scm_spacy, installed as ``scm_spacy.configs``."""
