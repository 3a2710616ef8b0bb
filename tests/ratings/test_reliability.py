from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scm_spacy import reliability_curve, split_half_reliability
from scm_spacy.errors import ScmWarning


def lists(*ratings):
    return pd.DataFrame({"word": [f"w{n}" for n in range(len(ratings))], "ratings": ratings})


def test_perfect_ratings_and_an_item_with_one():
    table = lists("3,3", "0,0,0", "-2,-2,-2,-2", "1")
    (record,) = split_half_reliability(table).to_dict("records")
    assert [record["spearman"], record["pearson"]] == pytest.approx([1, 1])
    assert (record["items_used"], record["items_left_out"], record["trials"]) == (3, 1, 1000)


def test_against_every_possible_split():
    ratings = [[3, 1, 2], [0, -2], [-3, -1, -3, 1], [2, 0, -1]]

    def splits(values):
        for size in {len(values) // 2, (len(values) + 1) // 2}:
            for first in combinations(values, size):
                yield np.mean(first), (sum(values) - sum(first)) / (len(values) - size)

    halves = [np.array(choice).T for choice in product(*map(splits, ratings))]
    exact = np.array([[stats.spearmanr(*h)[0], stats.pearsonr(*h)[0]] for h in halves])
    found = split_half_reliability(lists(*ratings), trials=5000).iloc[0]
    assert found[["spearman", "pearson"]].tolist() == pytest.approx(exact.mean(axis=0), abs=0.012)
    assert found[["spearman_sd", "pearson_sd"]].tolist() == pytest.approx(
        exact.std(axis=0), abs=0.01
    )
    r = found["pearson"]
    assert found["spearman_brown_pearson"] == pytest.approx(2 * r / (1 + r))


def test_against_the_reliability_that_the_noise_implies(simulate):
    found = split_half_reliability(simulate(3000, 6, whole=False), trials=20, scale=20)
    assert found.loc[0, "pearson"] == pytest.approx(1.4**2 / (1.4**2 + 1 / 3), abs=0.01)


def test_ties_survive_decimal_ratings(simulate):
    table = simulate()
    whole, tenths = (
        split_half_reliability(table.assign(rating=table["rating"] / by), trials=50)
        for by in (1, 10)
    )
    assert tenths.loc[0, "spearman"] == pytest.approx(whole.loc[0, "spearman"], abs=1e-12)


def test_only_the_seed_changes_the_result(simulate):
    table = simulate(missing=0.3)
    first = split_half_reliability(table, trials=30)
    assert first.equals(split_half_reliability(table.sample(frac=1, random_state=1), trials=30))
    assert first.loc[0, "pearson"] != split_half_reliability(table, trials=30, seed=1)["pearson"][0]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (lists([1, 1], [1, 1, 1], [1, 1]), "no variance"),
        (lists([1], [2], [3]), "fewer than 3 items"),
        (lists([1, 2], [3, 3]), "fewer than 3 items"),
    ],
)
def test_undefined_cases_give_a_reason(table, reason):
    found = split_half_reliability(table, trials=20).iloc[0]
    assert found[["spearman", "pearson", "spearman_sd", "spearman_brown_pearson"]].isna().all()
    assert reason in found["reason"]


def test_trials_with_no_correlation_are_counted():
    with pytest.warns(ScmWarning, match="of 200 trials gave a correlation"):
        found = split_half_reliability(lists([0, 1], [0, 1], [1, 0], [0, 0]), trials=200).iloc[0]
    assert 100 < found["trials"] < 200
    assert np.isnan(found["spearman_brown_pearson"])
    assert "negative" in found["reason"]


def test_before_and_after_an_exclusion(simulate):
    table = simulate()
    table.loc[table["rater"] == "r0", "rating"] *= -1
    both = split_half_reliability(table, drop_rater="r0", trials=30).iloc[0]
    before = split_half_reliability(table, trials=30).iloc[0]
    after = split_half_reliability(table[table["rater"] != "r0"], trials=30).iloc[0]
    assert both["spearman_before"] == before["spearman"] < after["spearman"] == both["spearman"]
    assert both[["ratings_before", "ratings", "raters"]].tolist() == [240, 200, 5]


def test_warmth_uses_the_ratings_of_the_scale_that_gave_the_score(simulate):
    trust, sociability = simulate(raters=7), simulate(raters=4, seed=1)
    sizes = [table.groupby("item")["rating"].mean().abs() for table in (trust, sociability)]
    by_trust = sizes[0] > sizes[1]
    chosen = [trust[trust["item"].map(by_trust)], sociability[~sociability["item"].map(by_trust)]]
    both = [trust.assign(dimension="trust"), sociability.assign(dimension="sociability")]
    found = split_half_reliability(both, trials=30).set_index("dimension")
    assert list(found.index) == ["warmth", "trust", "sociability"]
    expected = split_half_reliability(pd.concat(chosen), trials=30)
    assert found.loc["warmth", "pearson"] == expected.loc[0, "pearson"]


def test_warmth_is_not_guessed_on_an_unknown_scale(simulate):
    table = simulate().assign(trust=lambda t: t["rating"] + 4, sociability=5).drop(columns="rating")
    with pytest.warns(ScmWarning, match="Give --scale"):
        assert "warmth" not in split_half_reliability(table, trials=2)["dimension"].tolist()


def test_the_curve_follows_the_noise_where_measured_and_projected(simulate):
    curve = reliability_curve(simulate(3000, 7, whole=False), trials=10, scale=20)
    assert curve.loc[~curve["projected"], "ratings_per_item"].tolist() == [2, 4, 6]
    assert curve["ratings_per_item"].max() == 18
    expected = 1.4**2 / (1.4**2 + 2 / curve["ratings_per_item"])
    assert curve["pearson"].tolist() == pytest.approx(expected.tolist(), abs=0.015)
