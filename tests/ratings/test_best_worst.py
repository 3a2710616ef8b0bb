import numpy as np
import pandas as pd
import pytest

from scm_spacy import aggregate_ratings, reliability_curve, split_half_reliability
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.ratings.screening import screen

ITEMS = ["Item1", "Item2", "Item3", "Item4"]
HEADER = [*ITEMS, "BestItem", "WorstItem"]
SCORES = {"a": 2 / 3, "b": 1 / 3, "c": -1 / 3, "d": -0.5, "e": -1}


def judgements(*rows, raters=None):
    table = pd.DataFrame(map(list, rows), columns=HEADER)
    return table.assign(rater=list(raters)) if raters else table


def scores(table, **options):
    words = aggregate_ratings(table, trials=1, **options).words
    return dict(zip(words["term"], words["mean"], strict=True))


def simulated():
    rng = np.random.default_rng(0)
    levels, rows = rng.normal(size=30), []
    for _ in range(60):
        members = rng.choice(30, 4, replace=False)
        for _ in range(rng.integers(1, 7)):
            shown = rng.permutation(members)
            felt = levels[shown] + rng.normal(size=4)
            rows.append([f"w{n}" for n in (*shown, shown[felt.argmax()], shown[felt.argmin()])])
    return judgements(*rows)


def test_scores_are_counts():
    assert scores(judgements("abcdad", "dcbabc", "abceae")) == pytest.approx(SCORES)


def test_a_batch_that_records_places(write):
    text = (
        "WorkerId,Input.word1,Input.word2,Input.word3,Input.word4,Answer.best,Answer.worst\n"
        "x,a,b,c,d,1,4\ny,d,c,b,a,3,2\nx,a,b,c,e,1,4\n"
    )
    assert scores(write("batch.csv", text)) == pytest.approx(SCORES)


def test_reliability_matches_a_plain_implementation():
    table, rng, found = simulated(), np.random.default_rng(1), []
    tuples = {}
    for row in table.to_numpy().tolist():
        tuples.setdefault(frozenset(row[:4]), []).append(row)
    for _ in range(300):
        halves = [{}, {}]
        for rows in tuples.values():
            for place, row in enumerate(rng.permutation(len(rows)), rng.integers(2)):
                *shown, best, worst = rows[row]
                for item in shown:
                    halves[place % 2].setdefault(item, []).append((item == best) - (item == worst))
        means = pd.DataFrame([{k: sum(v) / len(v) for k, v in half.items()} for half in halves]).T
        found.append([means.corr(kind).iloc[0, 1] for kind in ("spearman", "pearson")])
    ours = split_half_reliability(table).iloc[0]
    assert ours[["spearman", "pearson"]].tolist() == pytest.approx(np.mean(found, axis=0), abs=0.01)
    assert (ours["items_used"], ours["ratings"]) == (30, len(table))


def test_the_curve_rises_with_the_judgements_per_tuple():
    curve = reliability_curve(simulated(), trials=30)
    assert curve["pearson"].is_monotonic_increasing
    assert curve.attrs["record"]["tuples"]


def test_impossible_judgements_are_left_out():
    table = judgements("abcdad", "abcdaa", "abcdaz", "dcbabc", raters="xyzx")
    with pytest.warns(ScmWarning):
        left_out = screen(table).answers.left_out()
    assert left_out["reason"].tolist() == [
        "with the same item as best and worst",
        "with a best or worst that is not in the tuple",
        "repeated (the first counts)",
    ]


def test_a_placeholder_gets_no_score_and_its_tuples_count():
    table = judgements("ab??a?", "ab????", "abcdcb")
    assert scores(table, ignore_item="?") == pytest.approx(
        {"a": 1 / 3, "b": -1 / 3, "c": 1, "d": 0}
    )
    with pytest.warns(ScmWarning) as caught:
        assert len(screen(table).after) == 1
    assert "give it to --ignore-item" in str(caught[0].message)


def test_gold_tuples():
    gold = judgements(["d", "c", "b", "a", "a|b", "d"])
    screened = screen(judgements("abcdad", "abcdbd", "abcdac", raters="xyz"), gold=gold)
    assert screened.dropped == {"z": "1 of 2 gold answers right, under 80%"}


def test_tuples_and_scales_do_not_mix(simulate):
    with pytest.raises(ScmError, match="run of its own"):
        screen([judgements("abcdad"), simulate()])
