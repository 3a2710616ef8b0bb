"""From texts to matches and counts. This is the only definition of a word and of a match.

One compiled scan serves the batch commands and the spaCy components. It has three steps, each over
a whole batch of texts: `characters.py` folds them, `words.py` splits them into words, and `scan.py`
finds the terms of a lexicon among the words. `matcher.py` is the place to start reading.

The results of a batch lie end to end in flat arrays. They are held in named tuples, which kernels
can take whole. `tests/support/match_oracle.py` states the same rules in plain Python.
"""
