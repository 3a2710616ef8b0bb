import pandas as pd
import pytest
from live_runs import TARGETS

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.corpus.backends import map_in_order


def test_the_number_of_threads_changes_nothing(write, many_posts, lexicon):
    path = write("p.jsonl", many_posts)
    for run in (scm_spacy.score, lambda *a, **k: scm_spacy.coterms(*a, TARGETS, by="year", **k)):
        one, five = (run(path, lexicon=lexicon, workers=workers) for workers in (1, 5))
        pd.testing.assert_frame_equal(one, five, check_exact=True)


def test_reading_stays_a_bounded_way_ahead():
    items = iter(range(1000))
    results = map_in_order(str, items, 2)
    assert next(results) == "0"
    assert next(items) < 20
    results.close()


def test_workers_must_be_positive(write, lexicon):
    with pytest.raises(ScmError, match="--workers is 0"):
        scm_spacy.score(write("p.txt", "kind"), lexicon=lexicon, workers=0)
