"""The spaCy components, their factories, and the `._.scm_*` extensions."""
