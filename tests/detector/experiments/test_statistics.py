import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans

from scm_spacy.detector.experiments import statistics


@pytest.fixture
def runs():
    random = np.random.default_rng(0)
    gold = random.integers(3, size=200)

    def guesses(right):
        return np.where(random.random((5, 200)) < right, gold, random.integers(3, size=(5, 200)))

    return {"base": guesses(0.4), "better": guesses(0.6), "alike": guesses(0.4)}, gold


def test_scores_are_those_of_scikit_learn(runs):
    predictions, gold = runs
    scores = statistics.score_runs(predictions, gold, "abc")
    own = scores.query("variant == 'better' and seed == 3")
    assert own["label"].tolist() == ["a", "b", "c", "(macro)"]
    expected = np.array(precision_recall_fscore_support(gold, predictions["better"][3])[:3]).T
    assert own[list(statistics.METRICS)].to_numpy() == pytest.approx(
        np.vstack([expected, expected.mean(axis=0)])
    )


def test_quartiles_and_welchs_test_are_those_of_pandas_and_statsmodels(runs):
    scores = statistics.score_runs(*runs, "abc")
    summary = statistics.summarise(scores).set_index(["variant", "label", "metric"])
    ours, theirs = (
        scores[(scores["variant"] == x) & (scores["label"] == "b")]["recall"]
        for x in ("better", "base")
    )
    row, test = summary.loc["better", "b", "recall"], CompareMeans.from_data(ours, theirs)
    assert row[["q1", "median", "q3"]].tolist() == pytest.approx(
        ours.quantile([0.25, 0.5, 0.75]).tolist()
    )
    assert row[["t", "p"]].tolist() == pytest.approx(test.ttest_ind(usevar="unequal")[:2])
    assert row[["ci_low", "ci_high"]].tolist() == pytest.approx(
        test.tconfint_diff(usevar="unequal")
    )
    tested = summary.dropna(subset="p")
    assert len(tested) == 24
    assert tested["p_adjusted"].tolist() == pytest.approx(
        multipletests(tested["p"], method="fdr_bh")[1]
    )


def test_seeds_that_all_agree_give_no_p_value():
    predictions = {"base": np.array([[0, 0]] * 3), "other": np.array([[0, 1]] * 3)}
    summary = statistics.summarise(statistics.score_runs(predictions, np.array([0, 1]), "ab"))
    assert summary["p"].isna().all()
    assert summary["difference"].max() == 1


def test_mcnemar_counts_majorities_and_leaves_out_ties():
    right, wrong, tied = [0, 0, 0, 1], [1, 1, 1, 0], [0, 0, 1, 1]
    texts = [(wrong, right)] * 9 + [(right, wrong)] * 2 + [(right, right)] * 5 + [(tied, right)]
    base, other = np.array(texts).transpose(1, 2, 0)
    [row] = statistics.mcnemar({"base": base, "other": other}, np.zeros(17, int)).to_dict("records")
    assert [row[x] for x in ("texts", "ties", "only_variant_right", "only_baseline_right")] == [
        16,
        1,
        9,
        2,
    ]
    assert row["p"] == pytest.approx(mcnemar([[5, 2], [9, 0]]).pvalue)
    assert row["p"] == pytest.approx(2 * (1 + 11 + 55) / 2**11)


def test_a_text_changes_only_if_over_65_percent_of_both_sides_agree():
    #: Whether it is a stereotype, and how many of 20 seeds say so in the baseline and the variant.
    texts = pd.DataFrame(
        [
            (1, 6, 14),
            (1, 7, 14),
            (1, 6, 13),
            (1, 20, 0),
            (1, 20, 20),
            (0, 14, 6),
            (0, 0, 20),
            (0, 1, 19),
        ]
    )
    says = {
        name: (np.arange(20)[:, None] >= texts[at].to_numpy()).astype(int)
        for name, at in (("base", 1), ("other", 2))
    }
    counts, changed = statistics.changes(says, 1 - texts[0].to_numpy(), {0: "stereotype"})
    assert changed[["category", "doc"]].to_numpy().tolist() == [
        ["TP", 0],
        ["TN", 5],
        ["FP", 6],
        ["FP", 7],
        ["FN", 3],
    ]
    assert counts[["category", "baseline", "changed", "share"]].to_numpy().tolist() == [
        ["TP", 2, 1, 0.5],
        ["TN", 2, 1, 0.5],
        ["FP", 1, 2, 2],
        ["FN", 2, 1, 0.5],
    ]
