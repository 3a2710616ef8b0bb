import numpy as np
import pandas as pd
import pytest

from scm_spacy import aggregate_ratings
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.ratings.screening import screen

GOLD = pd.DataFrame({"item": [f"g{n}" for n in range(5)], "accepted": "2|3"})


def with_gold(**right):
    """Each rater gets the given number of the five gold questions right, and rates two words."""
    rows = [(f"g{n}", who, 3 if n < k else -3) for who, k in right.items() for n in range(5)]
    rows += [("tea", who, k - 3) for who, k in right.items()] + [("rude", who, -2) for who in right]
    return pd.DataFrame(rows, columns=["item", "rater", "rating"])


def test_faults_are_reported_by_line_and_never_averaged(write):
    path = write(
        "batch.csv",
        "WorkerId,AssignmentStatus,Input.word,Answer.trust,Approve,Reject\n"
        "a,Rejected,kind,-3,,\na,Approved,kind,3,,\nb,Approved,kind,2,,\nb,Approved,kind,0,,\n"
        "c,Approved,kind,9,,\nd,Approved,kind,unsure,,\ne,Submitted,kind,0,,Too quick\n"
        "f,Approved,,1,,\na,Approved,rude,-2,,\n",
    )
    with pytest.warns(ScmWarning) as caught:
        result = aggregate_ratings(path, scale=3)
    assert result.words.set_index("term").loc["kind", ["mean", "count"]].tolist() == [2.5, 2]
    assert dict(zip(result.left_out["line"], result.left_out["reason"], strict=True)) == {
        2: "in a rejected assignment",
        5: "repeated (the first counts)",
        6: "off the scale -3 to 3",
        7: "with no single number",
        8: "in a rejected assignment",
        9: "with no item",
    }
    said = [str(warning.message) for warning in caught]
    assert said[0].startswith(f"{path}, lines 2, 8: left out 2 answers in a rejected assignment")
    assert result.record["warnings"] == [one.replace(str(path), path.name) for one in said]


def test_a_second_list_for_an_item_is_a_repeat(write):
    path = write("trust.tsv", "Term\tSetOfLabels\nok\t1,1\nOK\t2,2\nok\t3,3\n")
    with pytest.warns(ScmWarning, match="line 4: left out 2 answers repeated"):
        assert screen(path).after["value"].tolist() == [1, 1, 2, 2]


def test_lists_that_a_spreadsheet_changed_are_flagged(write):
    path = write("trust.tsv", "Term\tNumberAnnotations\tSetOfLabels\na\t2\t2.3\nb\t3\t1,1,1\n")
    with pytest.warns(ScmWarning, match="line 2: SetOfLabels does not hold as many"):
        screen(path)


@pytest.mark.parametrize("stray", [99, -99, 7, 4])
def test_with_no_scale_a_stray_rating_stops_the_run(simulate, stray):
    table = simulate()
    table.loc[6, "rating"] = stray
    with pytest.raises(ScmError, match=f"line 7: {stray} lies apart .* --scale"):
        screen(table)


def test_a_code_for_no_answer_is_seen_in_a_small_file(write):
    with pytest.raises(ScmError, match="line 3: 99 lies apart"):
        screen(write("r.csv", "word,a,b,c\nx,1,2,2\ny,5,99,4\n"))


def test_continuous_ratings_have_no_strays(simulate):
    for seed in range(10):
        assert len(screen(simulate(whole=False, seed=seed)).after) == 240


def test_a_wrong_scale_is_an_error_not_a_trimming(simulate):
    table = simulate().assign(rating=lambda table: table["rating"] + 4)
    with pytest.raises(ScmError, match=r"off the scale -3 to 3.*Correct --scale"):
        screen(table, scale=3)
    with pytest.raises(ScmError, match=r"run from 1 .* to 7 .* does not show their scale"):
        aggregate_ratings(table)


def test_a_five_point_scale_is_not_taken_for_a_seven_point_one(simulate):
    with pytest.raises(ScmError, match=r"run from -2 .* to 2 .* --scale"):
        aggregate_ratings(simulate().assign(rating=lambda table: table["rating"].clip(-2, 2)))


def test_raters_under_80_percent_lose_all_their_ratings():
    result = aggregate_ratings(with_gold(a=5, b=4, c=3), gold=GOLD, trials=5)
    raters = result.raters.set_index("rater")
    assert raters["gold_accuracy"].to_dict() == {"c": 0.6, "b": 0.8, "a": 1.0}
    assert raters["dropped"].tolist() == [True, False, False]
    assert raters.loc["c", "reason"] == "3 of 5 gold answers right, under 80%"
    assert result.words.set_index("term").loc["tea", ["mean", "count"]].tolist() == [1.5, 2]
    assert result.left_out["rater"].tolist() == ["c"] * 7
    assert screen(with_gold(a=5, b=4, c=3), gold=GOLD, min_accuracy=0.9).dropped.keys() == {
        "b",
        "c",
    }


@pytest.mark.parametrize(
    "gold",
    [
        "item,accepted\nG4,-3|-2\n",
        'word,gold\ng4,"-3,-2"\n',
        "item,accepted\ng4,-3 to -1\n",
        "item,accepted\ng4,-3: very cold\n",
        "item,answer\ng4,-3\ng4,-2\n",
        "term,min,max\ng4,-3,-1\n",
        "item,dimension,accepted\ng4,Trust,-3\n",
        "item,trust\ng4,-3..-2\n",
    ],
)
def test_forms_of_gold(write, gold):
    screened = screen(with_gold(a=5, b=4), gold=write("gold.csv", gold), dimension="trust")
    assert list(screened.dropped) == ["a"]


def test_every_showing_of_a_gold_question_counts_and_checks_can_be_ignored():
    rows = [("check", "a", rating) for rating in (3, 3, 3, 3, 0)] + [("rude", "a", -2)]
    table = pd.DataFrame(rows, columns=["item", "rater", "rating"])
    gold = pd.DataFrame({"item": ["check"], "accepted": [3]})
    result = aggregate_ratings(table, gold=gold, ignore_item="check")
    assert result.raters.loc[0, ["gold_answers", "gold_correct"]].tolist() == [5, 4]
    assert result.lexicon["term"].tolist() == ["rude"]


def test_gaps_in_the_gold_are_flagged():
    table = with_gold(a=5, b=5)
    with pytest.warns(ScmWarning, match="no gold question, and are kept: 'b'"):
        screen(table[(table["rater"] == "a") | (table["item"] == "tea")], gold=GOLD)
    with pytest.warns(ScmWarning, match="Nobody answered the gold questions 'g0'"):
        screen(table[table["item"] != "g0"], gold=GOLD)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gold": GOLD.assign(item="absent")}, "No gold question was answered"),
        ({"gold": GOLD.assign(accepted="high")}, "line 1: 'high' is not an answer"),
        ({"gold": GOLD.assign(accepted=0)}, "Every rater is dropped"),
        ({"gold": GOLD[["item"]]}, "need `item` and `accepted`"),
        ({"min_accuracy": 80}, "share from 0 to 1"),
        ({"drop_rater": "z"}, "--drop-rater names 'z'"),
        ({"ignore_item": "z"}, "--ignore-item names 'z'"),
        ({"trials": 0}, "--trials is 0"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ScmError, match=message):
        aggregate_ratings(with_gold(a=5, b=4), **options)


def test_gold_needs_rater_ids():
    with pytest.raises(ScmError, match="the ratings name none"):
        screen(with_gold(a=5).drop(columns="rater"), gold=GOLD)


def test_each_raters_correlation_is_with_the_mean_of_the_others(simulate):
    table = simulate(missing=0.2)
    table.loc[table["rater"] == "r5", "rating"] = 1
    raters = aggregate_ratings(table, trials=1).raters.set_index("rater")
    wide = table.pivot(index="item", columns="rater", values="rating")
    for rater in wide.columns[:5]:
        expected = wide[rater].corr(wide.drop(columns=rater).mean(axis=1))
        assert raters.loc[rater, "correlation"] == pytest.approx(expected)
    assert np.isnan(raters.loc["r5", "correlation"])
