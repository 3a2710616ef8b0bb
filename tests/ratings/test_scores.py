import json

import numpy as np
import pandas as pd
import pytest

from scm_spacy import aggregate_ratings, load_lexicon
from scm_spacy.errors import ScmError, ScmWarning


def lists(**ratings):
    return pd.DataFrame({"word": list(ratings), "ratings": list(ratings.values())})


def test_mean_sd_count_and_class():
    table = lists(a=[3, 2], b=[2, 1], c=[1, 0], d=[0, 0, 1], e=[-1, 0], f=[-2, -3], g=[-2])
    result = aggregate_ratings(table, dimension="trust", trials=5)
    words = result.words.set_index("term")
    assert words["ordinal_class"].tolist() == [3, 2, 1, 0, -1, -3, -2]
    assert words.loc["d", ["mean", "sd", "count"]].tolist() == pytest.approx([1 / 3, 3**-0.5, 3])
    assert np.isnan(words.loc["g", "sd"])
    summary = result.summary.iloc[0]
    assert summary[["words", "ratings", "ratings_per_word", "items_left_out"]].tolist() == [
        7,
        14,
        2,
        1,
    ]


def test_warmth_is_the_larger_of_trust_and_sociability(write):
    trust = write("trust.csv", "word,ratings\nup,1;1;0\nbird,-3;-2\ntie,2;2\nlone,1;2\n")
    sociability = write("sociability.csv", "word,ratings\nup,3;3\nbird,-2;-1;-2\ntie,-2;-2;-2\n")
    result = aggregate_ratings([trust, sociability], trials=5)
    warmth = result.words[result.words["dimension"] == "warmth"].set_index("term")
    assert warmth[["mean", "count", "source"]].T.to_dict("list") == {
        "bird": [-2.5, 2, "trust"],
        "lone": [1.5, 2, "trust"],
        "tie": [-2, 3, "sociability"],
        "up": [3, 2, "sociability"],
    }
    assert result.summary.set_index("dimension").loc["warmth", "ratings"] == 9
    derived = load_lexicon(result.lexicon.drop(columns="warmth"))
    assert derived.hash == load_lexicon(result.lexicon).hash


def test_size_is_measured_from_the_middle_of_the_scale():
    table = pd.DataFrame({"word": ["a"], "trust": [1], "sociability": [6]})
    assert aggregate_ratings(table, scale="1:7").lexicon.loc[0, "warmth"] == -1


def test_the_saved_lexicon_loads_on_the_right_scale(tmp_path):
    """Means within ±1 of 3 must not be taken for a lexicon on −1 to 1."""
    aggregate_ratings(lists(null=[3, -2], tea=[-1, -1]), dimension="warmth", output=tmp_path)
    lexicon, record = tmp_path / "lexicon.csv", tmp_path / "run.json"
    assert load_lexicon(lexicon).to_frame()["warmth"].to_dict() == pytest.approx(
        {"null": 1 / 6, "tea": -1 / 3}
    )
    assert json.loads(record.read_text())["version"] == 1


def test_a_lexicon_with_no_negative_score_says_how_to_load_it():
    with pytest.warns(ScmWarning, match="Load it with --scale 1"):
        result = aggregate_ratings(lists(kind=[3, 3], tea=[0, 0]), scale=3)
    assert load_lexicon(result.lexicon, scale=1).values.ravel().tolist() == [1, 0]


def test_terms_that_are_lost_or_clash_are_named():
    rows = [("Kind", "a", 1), ("kind", "a", 3), ("rude", "a", -2), ("tea", "b", 0)]
    with pytest.warns(ScmWarning) as caught:
        aggregate_ratings(pd.DataFrame(rows, columns=["item", "rater", "rating"]), drop_rater="b")
    lost, clash = (str(warning.message) for warning in caught)
    assert "not in the lexicon: 'tea'" in lost
    assert "'Kind', 'kind'" in clash


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"item": ["=1+1", "b"], "rater": ["@x", "@x"], "rating": [-2, 2]})
    aggregate_ratings(table, output=tmp_path)
    assert pd.read_csv(tmp_path / "words.csv")["term"][0] == "'=1+1"
    assert pd.read_csv(tmp_path / "raters.csv")["rater"][0] == "'@x"


def test_saving_replaces_only_its_own_files(write, tmp_path):
    source = write("words.csv", "word,ratings\na,1;2\nb,-2;-3\n")
    with pytest.raises(ScmError, match=r"would replace .*words\.csv"):
        aggregate_ratings(source, output=tmp_path)
    with pytest.raises(ScmError, match="names a file"):
        aggregate_ratings(source, output=tmp_path / "lexicon.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["words.csv"]
    first, again = (aggregate_ratings(source, output=tmp_path / "out") for _ in range(2))
    assert first.record["outputs"] == again.record["outputs"]


def test_the_folder_is_read_as_its_lexicon(tmp_path):
    ratings = pd.DataFrame({"word": ["kind", "rude"] * 2, "trust": [3, -3, 3, 0]})
    aggregate_ratings(ratings, output=tmp_path / "rated", scale=3)
    assert load_lexicon(tmp_path / "rated").to_frame()["trust"].to_dict() == {
        "kind": 1,
        "rude": -0.5,
    }
