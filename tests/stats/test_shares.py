import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from study_corpus import LEXICON, one_row

import scm_spacy
from scm_spacy.stats.jackknife import Estimates
from scm_spacy.stats.shares import share_interval


def interval(flagged, passages, clusters):
    share = flagged / passages
    parts = share, np.sqrt(share * (1 - share) / clusters), 1e9, clusters
    return np.ravel(share_interval(Estimates(*np.array([parts]).T), np.array([passages])))


@pytest.mark.parametrize("flagged", [0, 1, 7, 100, 200])
def test_independent_passages_get_wilsons_interval(flagged):
    expected = binomtest(flagged, 200).proportion_ci(method="wilson")
    assert interval(flagged, 200, 200) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("flagged", [0, 20])
def test_passages_that_agree_within_their_cluster_count_as_one(flagged):
    assert interval(flagged, 200, 50) == pytest.approx(interval(flagged / 4, 50, 50))


def test_a_cell_with_no_yes_in_a_column_of_yes_and_no_has_an_interval():
    rows = [(f"nurse good {n}", n // 60, n < 5, n) for n in range(120)]
    posts = pd.DataFrame(rows, columns=["text", "wave", "label", "author"])
    study = scm_spacy.study(posts, "nurse", by="wave", mean="label", lexicon=LEXICON)
    row = one_row(study.means, target="nurse", wave="1")
    assert row["ci_low"] == 0
    assert 0.05 < row["ci_high"] < 0.08
