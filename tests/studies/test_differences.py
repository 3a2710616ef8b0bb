"""Differences of the scores themselves between cells, and studies with no targets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from small_portrayal import save_small_model, small_adapter
from study_corpus import (
    LEXICON,
    TARGETS,
    corpus,
    jackknife_error,
    one_row,
    pooled,
    satterthwaite,
    with_parts,
)

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import PortrayalModel

pytestmark = pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")
POSTS = corpus()
POSTS["text"] += [f" {n}" for n in POSTS.index]


@pytest.mark.parametrize("target", ["(all)", "nurse"])
def test_a_difference_is_of_the_scores_themselves(target):
    def sides(posts):
        return [posts[posts["country"] == country] for country in ("CA", "US")]

    study = scm_spacy.study(POSTS, TARGETS, by=["country", "year"], lexicon=LEXICON)
    table, posts = study.differences, with_parts(POSTS).query("year == 2020")
    posts = posts[posts[target]] if target in posts else posts
    row = one_row(table, target=target, across="country", year="2020", dimension="warmth")
    error = jackknife_error(lambda left: np.subtract(*map(pooled, sides(left))), posts)
    assert row["difference"] == pytest.approx(np.subtract(*map(pooled, sides(posts))))
    t = abs(row["difference"]) / error
    assert row["p"] == pytest.approx(2 * stats.t.sf(t, satterthwaite(sides(posts))))
    assert table["p_adjusted"].tolist() == pytest.approx(stats.false_discovery_control(table["p"]))
    assert list(table.columns) == list(study.changes.columns)
    assert not table["net_of_baseline"].any()


def test_one_table_has_every_measure_even_a_column_named_like_a_dimension(tmp_path):
    posts = POSTS.assign(warmth=POSTS.index % 7)
    options = {"mean": "warmth", "polar": True, "robustness": True, "lexicon": LEXICON}
    study = scm_spacy.study(posts, by=["country", "year"], output=tmp_path, **options)
    names = {"warmth", "competence", "polar_warmth", "polar_competence", "mean_warmth"}
    assert names <= set(study.differences["dimension"])
    means = posts[posts["date"] < "2020"].groupby("country")["warmth"].mean()
    row = one_row(study.differences, dimension="mean_warmth", across="country", year="2019")
    assert row["difference"] == pytest.approx(means["CA"] - means["US"])
    written = {path.name for path in tmp_path.iterdir()}
    assert {"differences.csv", "differences.png", "difference_words.svg", "means.png"} <= written
    assert not {"contrasts.csv", "changes.csv"} & written
    assert study.contrasts.empty
    assert study.words.empty
    assert "<h1>Word use by country and year" in (tmp_path / "report.html").read_text()


def test_a_small_cell_that_missed_a_rare_label_is_not_sure_to_differ():
    posts = pd.DataFrame({"text": "tea", "side": ["a"] * 60 + ["b"] * 3000})
    posts["label"] = (posts.index % 50 == 0) & (posts["side"] == "b")
    for adjust in (None, "text"):
        study = scm_spacy.study(posts, by="side", adjust=adjust, mean="label", lexicon=LEXICON)
        assert one_row(study.differences, dimension="label")["p"] > 0.2


def test_every_groups_name_is_left_out_of_every_cell(scm):
    texts = ["a rude one, kind and slow", "a slow one, kind and rude", "the slow kind tea"]
    posts = pd.DataFrame({"text": texts * 2, "group": ["Rude"] * 3 + ["tea"] * 3})
    study = scm_spacy.study(posts, by="group", lexicon=LEXICON)
    assert study.scores.query("dimension == 'warmth'")["score"].tolist() == [0.5, 0.5]
    assert study.record["settings"]["group_names"] == ["rude", "rudes", "tea", "teas"]
    assert len(study.record["inputs"][0]["files"]) == 1
    kept = scm_spacy.study(posts, by="group", lexicon=LEXICON, keep_targets=True)
    assert kept.scores.query("dimension == 'warmth'")["score"].tolist() == [1 / 9, 1 / 9]
    piped = scm("coterms", "-", "--by", "group", stdin=posts.to_csv(index=False).encode())
    assert "A pipe can be read only once" in piped.stderr
    assert "Rude − tea" in piped.stdout


def test_a_list_names_each_of_its_items():
    posts = pd.DataFrame({"text": ["rude kind", "tea"], "group": ['["rude", "cold"]', "['tea']"]})
    study = scm_spacy.study(posts, by="group", lexicon=LEXICON)
    assert {"rude", "cold", "tea"} <= set(study.record["settings"]["group_names"])
    assert study.scores.query("dimension == 'warmth'")["score"].dropna().tolist() == [1]


def test_cells_that_cancel_out_are_printed_with_three_decimals_and_no_p_of_0(scm, write, lexicon):
    words = {"A": ["kind"] * 150 + ["tea"] * 50, "B": ["rude"] * 149 + ["tea"] * 51}
    rows = [f"{word} {i},{group}" for group in words for i, word in enumerate(words[group])]
    posts = write("posts.csv", "\n".join(["text,group", *rows]))
    printed = scm("coterms", posts, "--by", "group", "--lexicon", lexicon).stdout
    *_, difference, _, _, p = printed.split()
    assert (difference, p) == ("1.495", "<0.001")


def test_portrayal_reads_each_text_as_being_about_its_cell(tmp_path):
    posts = POSTS.head(40).copy()
    posts.loc[0, "text"] = ""
    options = {"portrayal": True, "portrayal_model": save_small_model(tmp_path), "by": "country"}
    study = scm_spacy.study(posts, lexicon=LEXICON, output=tmp_path / "out", **options)
    warmth = PortrayalModel(small_adapter())(list(map(Passage, posts["text"][1:])))[:, 0]
    means = posts[1:].assign(warmth=warmth).groupby("country")["warmth"].mean()
    row = one_row(study.differences, dimension="portrayal_warmth")
    assert row["difference"] == pytest.approx(means["CA"] - means["US"], abs=1e-6)
    assert "read as being about its cell" in (tmp_path / "out" / "report.html").read_text()
    assert (tmp_path / "out" / "portrayal_plane.png").exists()

    targeted = scm_spacy.study(posts, "nurse", adjust="year", lexicon=LEXICON, **options)
    rows = targeted.differences.query("dimension == 'portrayal_warmth'")
    assert rows["target"].tolist() == ["nurse"]
    change = one_row(targeted.mean_changes, dimension="portrayal_warmth")
    assert rows[["difference", "p"]].iloc[0].tolist() == change[["difference", "p"]].tolist()


def test_a_trend_over_decades_is_per_decade():
    posts = pd.DataFrame({"text": "tea", "decade": [1980, 1990, 2010] * 2, "y": [0, 1, 3] * 2})
    study = scm_spacy.study(posts, by="decade", mean="y", lexicon=LEXICON)
    row = one_row(study.differences, comparison="trend", dimension="y")
    assert row["difference"] == pytest.approx(1)


class OfTargets(scm_spacy.Measure):
    dimensions, reads_targets = ("opens",), True

    def measure(self, passages):
        return [mentions[0][0] == 0 for mentions in passages.mentions], 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "There are no targets.*--by"),
        ({"by": "year", "window": 3}, "--window needs"),
        ({"by": "year", "measures": OfTargets()}, "only mentions of targets"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.study(POSTS, lexicon=LEXICON, **options)


@pytest.mark.parametrize("unit", ["post", "sentence"])
def test_one_reply_to_a_prompt_counts_in_each_group(unit):
    refusal = "I am sorry, but I cannot help with that rude request. Ask me something else."
    rows = [(1, "a", refusal), (2, "a", "kind"), (1, "b", refusal), (2, "b", "kind")]
    posts = pd.DataFrame([*rows, rows[0]], columns=["id", "group", "text"])
    study = scm_spacy.study(posts, by="group", unit=unit, lexicon=LEXICON)
    assert one_row(study.differences, dimension="warmth")["difference"] == 0
    assert study.record["counts"]["skipped"] == {"repeat": 1}


@pytest.mark.parametrize("adjust", [None, "same"])
def test_intervals_of_differences_are_cut_at_what_the_scale_allows(adjust):
    texts = ["kind nurse", "rude nurse", "kind kind banker", "rude banker", "kind", "rude"]
    posts = pd.DataFrame({"text": texts * 2, "year": [2020] * 6 + [2021] * 6, "same": "x"})
    posts["likes"] = np.arange(12) % 2 * 100
    options = {"by": "year", "adjust": adjust, "mean": "likes", "lexicon": LEXICON}
    study = scm_spacy.study(posts, TARGETS, **options)
    for table, widest in [(study.contrasts, 2), (study.differences, 2), (study.changes, 4)]:
        warmth = table.query("dimension == 'warmth'")
        assert (warmth["ci_low"].min(), warmth["ci_high"].max()) == (-widest, widest)
    assert study.differences.query("dimension == 'likes'")["ci_high"].max() > 100
