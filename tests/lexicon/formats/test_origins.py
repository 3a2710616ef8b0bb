"""Rated and predicted terms, through reading, merging and installing."""

import pytest
from lexicon_files import rows_of

from scm_spacy import ScmError, install_lexicon, lexicon_info, load_lexicon

GROWN = "term,warmth,origin\nkind,1,rated\ntea,0.5,predicted\nnice,0.25,predicted\n"


def predicted_cells(lexicon):
    rows, columns = lexicon.is_predicted.nonzero()
    return {(lexicon.terms[r], lexicon.dimensions[c]) for r, c in zip(rows, columns, strict=True)}


def test_an_extended_table_needs_no_scale_and_keeps_its_marks(write):
    install_lexicon(write("grown.csv", GROWN), name="grown-copy")
    loaded = load_lexicon("grown-copy")
    assert rows_of(loaded) == {"kind": [1], "tea": [0.5], "nice": [0.25]}
    assert rows_of(loaded.rated()) == {"kind": [1]}
    assert lexicon_info(loaded)[["rated", "predicted"]].to_numpy().tolist() == [[1, 2]]
    assert "were not rated" in loaded.sources[0].citation


@pytest.mark.parametrize("order", [1, -1])
def test_a_rating_wins_over_a_prediction_in_either_order(write, order):
    paths = [write("grown.csv", GROWN), write("own.csv", "term,warmth,status\ntea,-1,0\n")]
    loaded = load_lexicon(paths[::order])
    assert rows_of(loaded)["tea"] == [-1, 0]
    assert predicted_cells(loaded) == {("nice", "warmth")}


def test_a_rating_added_to_the_table_wins_over_the_prediction(write):
    loaded = load_lexicon(write("grown.csv", GROWN + "tea,-1,rated\n"))
    assert rows_of(loaded.rated()) == {"kind": [1], "tea": [-1]}


def test_warmth_is_predicted_only_if_a_facet_is(write):
    facets = "term,trust,sociability,origin\nkind,0,1,rated\ntea,0.5,0,predicted\n"
    assert ("tea", "warmth") in predicted_cells(load_lexicon(write("facets.csv", facets)))
    apart = [write(f"{name}.csv", f"term,{name}\ntea,-1\n") for name in ("trust", "sociability")]
    loaded = load_lexicon([write("grown.csv", GROWN), *apart])
    assert rows_of(loaded)["tea"] == [-1, -1, -1]
    assert predicted_cells(loaded) == {("nice", "warmth")}


def test_another_column_named_origin_is_passed_over(write):
    loaded = load_lexicon(write("own.csv", "term,warmth,origin\nkind,3,English\nrude,-3,Latin\n"))
    assert rows_of(loaded.rated()) == {"kind": [1], "rude": [-1]}


@pytest.mark.parametrize(
    ("row", "message"),
    [("sly,-1,", "line 5: the origin is ''"), ("sly,-3,rated", r"line 5\) is outside -1 to 1")],
)
def test_a_wrong_row_in_an_extended_table(write, row, message):
    with pytest.raises(ScmError, match=message):
        load_lexicon(write("grown.csv", f"{GROWN}{row}\n"))
