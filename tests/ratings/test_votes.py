import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association
from statsmodels.stats.contingency_tables import Table

from scm_spacy import rater_agreement
from scm_spacy.errors import ScmError, ScmWarning


def agreement(source, **options):
    return rater_agreement(source, resamples=10, **options)


def test_majority_and_soft_labels_with_ties_flagged(write):
    text = "id,label_gold,label_1,label_2,label_3\n1,yes,yes,Yes,no\n2,no,yes,,no\n3,no,,no,\n"
    result = agreement(write("labels.csv", text))
    assert result.labels.fillna({"label": "?"}).to_dict("list") == {
        "item": ["1", "2", "3"],
        "label": ["yes", "?", "no"],
        "label_tie": [False, True, False],
        "label_votes": [3, 2, 1],
        "label_soft_no": [1 / 3, 0.5, 1],
        "label_soft_yes": [2 / 3, 0.5, 0],
    }
    shares = result.distribution.set_index("label")
    assert shares["votes"].to_dict() == {"no": 3, "yes": 3, "(tie)": 0}
    assert shares["majority_share"].tolist() == [1 / 3] * 3


def test_chi_square_and_cramers_v():
    rng = np.random.default_rng(0)
    topic = rng.choice(["crime", "health", "none"], 300)
    implicit = (rng.random(300) < np.where(topic == "crime", 0.6, 0.3)).astype(int)
    corpus = pd.DataFrame({"id": range(300), "topic": topic, "implicit": implicit, "stereo": 1})
    result = agreement(corpus)
    crossed = pd.crosstab(topic, implicit)
    expected = Table(crossed).test_nominal_association()
    tested, constant, _ = result.associations.to_dict("records")
    assert [tested[name] for name in ("chi_square", "df", "p", "cramers_v")] == pytest.approx(
        [expected.statistic, 2, expected.pvalue, association(crossed)]
    )
    assert np.isnan(constant["cramers_v"])
    assert "no variance" in constant["reason"]
    together = result.cooccurrence.set_index(["label", "versus", "versus_label"])["items_both"]
    assert together["crime", "implicit", "1"] == crossed.loc["crime", 1]
    assert together["none", "topic", "none"] == crossed.loc["none"].sum()


def test_a_two_by_two_table_has_no_continuity_correction():
    corpus = pd.DataFrame({"id": range(8), "stereo": [0, 1] * 4, "implicit": [0, 1] * 4})
    found = agreement(corpus).associations.iloc[0]
    assert found[["chi_square", "cramers_v"]].tolist() == [8, 1]
    assert "expected count is under 5" in found["reason"]


@pytest.mark.parametrize(
    ("text", "options", "raters"),
    [
        ("id,ann,bo\n1,yes,no\n2,no,no\n", {}, {"label": 2}),
        ("id,user_id,R1,R2,topic\n1,u,yes,no,a\n2,v,no,no,b\n", {}, {"label": 2}),
        ("id,tone,topic\n1,calm,law\n2,rude,tax\n", {}, {"tone": None, "topic": None}),
        ("id,irony,humour\n1,0,1\n2,1,1\n", {"layout": "long"}, {"irony": None, "humour": None}),
        ("case_id,label_annotated\n1,\"['a', 'b, c']\"\n2,\"['a', 'a']\"\n", {}, {"label": None}),
        (
            "id,level1,level2,stereotype_a1,stereotype_a2,stereotype,implicit_a1,implicit_a2\n"
            "1,0,0,1,1,1,0,1\n2,1,1,0,0,0,0,0\n",
            {},
            {"stereotype": 2, "implicit": 2},
        ),
        (
            "annotator,talk,turn,abuse.1,abuse.-1,type.a,type.b\n"
            "x,1,hi,1,0,0,0\ny,1,hi,0,1,1,0\nx,1,go,0,1,1,1\ny,1,go,0,1,0,1\n",
            {"item_column": ["talk", "turn"]},
            {"abuse": 2, "type.a": 2, "type.b": 2},
        ),
        (
            "id,rater,tags\n1,x,a|b\n1,y,\n2,x,b\n2,y,b\n",
            {"multi_label": "tags"},
            {"tags.a": 2, "tags.b": 2},
        ),
    ],
)
def test_layouts_of_labels(write, text, options, raters):
    read = agreement(write("corpus.csv", text), **options).record["dimensions"]
    assert {one["dimension"]: one["raters"] for one in read} == raters
    assert {one["items"] for one in read} == {2}


def test_a_file_for_each_annotator(write):
    paths = [write(f"{name}.csv", "id,label\n1,yes\n2,no\n3,no\n") for name in ("first", "second")]
    assert agreement(paths, file_per_rater=True).pairs["cohen_kappa"].tolist() == [1]


def test_repeats_and_labels_off_the_scale_do_not_count(simulate):
    table = simulate()
    extra = pd.DataFrame({"item": "w0000", "rater": ["r0", "r8", "r9"], "rating": [0, 9, "?"]})
    with pytest.warns(ScmWarning):
        result = agreement(pd.concat([table, extra]), scale=3)
    assert result.left_out["line"].tolist() == [241, 242, 243]
    assert result.coefficients.equals(agreement(table).coefficients)


def test_a_users_own_figure_is_not_replaced(write, simulate):
    figure = write("out/cooccurrence.png", "mine")
    with pytest.raises(ScmError, match=r"would replace .*cooccurrence\.png"):
        agreement(simulate(), output=figure.parent)


def test_best_worst_tuples_are_refused(write):
    with pytest.raises(ScmError, match="scm ratings reliability"):
        agreement(write("t.csv", "Item1,Item2,Item3,BestItem,WorstItem\na,b,c,a,b\n"))
