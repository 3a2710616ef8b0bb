from scm_spacy.cli.main import main

main()
