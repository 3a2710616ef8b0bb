"""The readers of lexicon files. `lexicon/loading.py` chooses among them."""
