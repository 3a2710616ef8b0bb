"""The estimator on arrays: its coverage, its width, and the test of a sample."""

import numpy as np
import pytest
from scipy import stats
from simulations.corrections import SCENARIOS, corrected_mean, coverage

from scm_spacy.stats.balance import BINS, bins, least_likely, log_bounds
from scm_spacy.stats.prediction_powered import (
    correlation_interval,
    ratings_to_halve,
    score_interval,
)


def independent(size, random):
    return np.array([random.integers(1, 2**63, size), *np.zeros((2, size), int)], np.uint64)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_intervals_cover_the_truth(scenario):
    covered, width = coverage(scenario, 4000, runs=300)
    assert covered >= 0.91
    assert covered <= 0.985 or 0 < scenario.share < 0.1
    assert width <= scenario.widest


@pytest.mark.parametrize("count", [0, 1, 3, 10, 60])
def test_with_no_measure_a_share_has_about_the_exact_upper_bound(count):
    random, ratings = np.random.default_rng(0), np.zeros(50_000)
    ratings[:count] = 1
    mean = corrected_mean(0 * ratings, ratings, independent(50_000, random), np.arange(300), 1)
    exact = stats.binomtest(count, 300).proportion_ci()
    assert score_interval(mean)[1] == pytest.approx(exact.high, rel=0.1)


def test_the_ratings_that_are_said_to_halve_an_interval_do():
    random = np.random.default_rng(0)
    ratings, clusters = random.normal(size=20_000), independent(20_000, random)
    scores = ratings + random.normal(size=20_000)
    first = corrected_mean(scores, ratings, clusters, np.arange(500))
    more = int(ratings_to_halve(first, 500, 20_000))
    second = corrected_mean(scores, ratings, clusters, np.arange(500 + more))
    widths = [np.ptp(score_interval(mean)) for mean in (first, second)]
    assert widths[1] / widths[0] == pytest.approx(0.5, abs=0.03)
    most = corrected_mean(scores, ratings, clusters, np.arange(10_000))
    assert np.isnan(ratings_to_halve(most, 10_000, 20_000))


def test_a_correlation_has_fishers_interval_and_a_wider_one_in_clusters():
    random = np.random.default_rng(0)
    pairs, clusters = (
        random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 400).T,
        independent(400, random),
    )
    fisher = stats.pearsonr(*pairs).confidence_interval()
    assert correlation_interval(pairs, clusters) == pytest.approx(fisher, abs=0.01)
    copied = correlation_interval(np.tile(pairs, 4), np.tile(clusters, 4))
    assert copied == pytest.approx(fisher, abs=0.01)


def test_bins_rise_with_the_values():
    found = bins(np.array([-1e50, -5, -1, -0.5, 0, 1e-9, 1, 1.02, 1e50]))
    assert (np.diff(found) > 0).all() and found[0] >= 0 and found[-1] < BINS
    assert bins(np.array([-0.0])) == found[4]


@pytest.mark.parametrize("counts", [np.full(100, 40), np.array([3980, 20])])
def test_random_samples_pass_as_often_as_the_bound_says(counts):
    draws = np.random.default_rng(0).multivariate_hypergeometric(counts, 50, 1000)
    chances = [least_likely(log_bounds(counts, sampled))[1] for sampled in draws]
    assert np.mean(np.array(chances) < 0.01) <= 0.02


@pytest.mark.parametrize(
    ("chosen", "lean"), [([99], "high"), ([0], "low"), ([0, 99], "extreme"), ([49, 50], "middling")]
)
def test_hand_picked_samples_fail(chosen, lean):
    sampled = np.zeros(100)
    sampled[chosen] = 10 / len(chosen)
    found, chance = least_likely(log_bounds(np.full(100, 40), sampled))
    assert found == lean and chance < 1e-6
