"""The statistics on their own. `tests/ratings/test_agreement.py` checks them through the tables."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from scm_spacy.stats.agreement import cohen_kappa, correlations


@pytest.mark.parametrize("decimals", [0, 8])
def test_correlations_match_scipy(decimals):
    halves = np.random.default_rng(0).normal(size=(2, 2000)).cumsum(axis=0).round(decimals)
    expected = stats.spearmanr(*halves)[0], stats.pearsonr(*halves)[0]
    assert correlations(halves) == pytest.approx(expected, abs=1e-12)


def test_each_row_of_weights_gets_its_own_kappa():
    pairs = np.array([[0, 0], [0, 1], [1, 1], [2, 1], [2, 2]])
    weights = np.array([[9, 2, 7, 1, 4], [1, 5, 1, 5, 0]])
    expected = [cohen_kappa_score(*pairs.T, sample_weight=row) for row in weights]
    assert cohen_kappa(pairs, weights) == pytest.approx(expected)
