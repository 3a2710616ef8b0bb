"""`python -m scm_spacy` is the `scm` command."""

from scm_spacy.cli.main import main

main()
