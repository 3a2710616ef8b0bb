from functools import partial

import pytest

import scm_spacy


@pytest.fixture
def score(lexicon):
    return partial(scm_spacy.score, lexicon=lexicon)


@pytest.fixture
def read(score, write):
    """Save a file and score it, keeping the named columns."""

    def read(name, content, *keep, **options):
        return score(write(name, content), keep=keep, **options)

    return read
