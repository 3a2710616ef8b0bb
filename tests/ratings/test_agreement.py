import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from scm_spacy import rater_agreement

LEVELS = ("nominal", "ordinal", "interval")


def coefficients(table, resamples=20, **options):
    result = rater_agreement(table, resamples=resamples, **options)
    return result.coefficients.set_index("statistic")


def wide(table):
    return table.pivot(index="item", columns="rater", values="rating")


@pytest.mark.parametrize("seed", range(3))
def test_alpha_with_missing_labels_matches_the_krippendorff_package(simulate, seed):
    table = simulate(60, 5, missing=0.45, seed=seed)
    table["rating"] = table["rating"].replace({-1: -1.5, 2: 1})  # Uneven steps.
    found = coefficients(table)
    for level in LEVELS:
        expected = krippendorff.alpha(wide(table).T.to_numpy(), level_of_measurement=level)
        assert found.loc[f"alpha_{level}", "value"] == pytest.approx(expected, abs=1e-12)
    assert found["items_left_out"].iloc[0] == (wide(table).count(axis=1) == 1).sum()


def test_fleiss_kappa_matches_statsmodels(simulate):
    table = simulate(50, 4)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(wide(table))[0])
    assert coefficients(table).loc["fleiss_kappa", "value"] == pytest.approx(expected, abs=1e-12)


def test_fleiss_kappa_with_unequal_numbers_of_labels():
    labels = [["a", "a"], ["a", "a", "b"], ["b", "b", "b", "b"], ["a"]]
    found = coefficients(pd.DataFrame({"item": list("wxyz"), "labels": labels}))["value"]
    observed, share = (1 + 1 / 3 + 1) / 3, (1 + 2 / 3 + 0) / 3
    chance = share**2 + (1 - share) ** 2
    assert found["observed_agreement"] == pytest.approx(observed)
    assert found["fleiss_kappa"] == pytest.approx((observed - chance) / (1 - chance))


def test_cohens_kappa_matches_scikit_learn_for_each_pair(simulate):
    table = simulate(80, 3, missing=0.2)
    pairs = rater_agreement(table, resamples=20).pairs
    assert len(pairs) == 3
    for pair in pairs.itertuples():
        both = wide(table)[[pair.rater, pair.versus]].dropna()
        assert pair.items_used == len(both)
        assert pair.cohen_kappa == pytest.approx(cohen_kappa_score(*both.to_numpy().T))


def test_cohens_interval_is_close_to_the_analytic_one(simulate):
    table = simulate(800, 2, noise=0.5)
    expected = inter_rater.cohens_kappa(pd.crosstab(*wide(table).to_numpy().T).to_numpy())
    found = coefficients(table, 2000).loc["cohen_kappa", ["value", "ci_low", "ci_high"]]
    assert found.tolist() == pytest.approx(
        [expected.kappa, expected.kappa_low, expected.kappa_upp], abs=0.004
    )


def test_alphas_interval_is_that_of_a_plain_bootstrap(simulate):
    table = simulate(100, 4, missing=0.2)
    units = wide(table).dropna(thresh=2).to_numpy()
    samples = np.random.default_rng(1).choice(units, (600, len(units)))
    found = coefficients(table, 2000)
    for level in LEVELS:
        draws = [krippendorff.alpha(sample.T, level_of_measurement=level) for sample in samples]
        interval = found.loc[f"alpha_{level}", ["ci_low", "ci_high"]].tolist()
        assert interval == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.015)


def test_the_order_of_rows_makes_no_difference(simulate):
    table = simulate(missing=0.2)
    assert coefficients(table).equals(coefficients(table.sample(frac=1, random_state=0)))


def test_words_get_an_order_from_recode(simulate):
    table = simulate().assign(rating=lambda table: table["rating"].clip(-1, 1))
    words = table.assign(rating=table["rating"].map({-1: "low", 0: "none", 1: "high"}))
    assert "not numbers" in coefficients(words).loc["alpha_ordinal", "reason"]
    recoded = coefficients(words, recode={"Low": -1, "none": 0, "high": 1})
    assert recoded.equals(coefficients(table))


@pytest.mark.parametrize(
    ("change", "statistics", "reason"),
    [
        (lambda t: t.assign(rating=1), "kappa|alpha", "no variance"),
        (lambda t: t[t["rater"] == "r0"], ".", "one rater"),
        (lambda t: t.drop(columns="rater"), "cohen", "needs rater ids"),
    ],
)
def test_undefined_cases_give_a_reason_and_no_number(simulate, change, statistics, reason):
    found = coefficients(change(simulate(raters=2))).filter(regex=statistics, axis=0)
    assert len(found)
    assert found[["value", "ci_low", "ci_high"]].isna().all(axis=None)
    assert found["reason"].str.contains(reason).all()


def test_intervals_that_would_mislead_are_withheld(simulate):
    rare = simulate(raters=2).assign(rating=0)
    rare.loc[:1, "rating"] = 1
    cases = {"fewer than 10": simulate(5), "same value": simulate(noise=0), "so rare": rare}
    for reason, table in cases.items():
        found = coefficients(table, 200).loc["fleiss_kappa"]
        assert found[["value", "ci_low"]].isna().tolist() == [False, True]
        assert reason in found["reason"]
