import numpy as np
import pandas as pd
import pytest
from scipy import stats
from study_corpus import (
    LEXICON,
    TARGETS,
    corpus,
    jackknife_error,
    kish,
    one_row,
    pooled,
    with_parts,
)

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus import copies


def test_columns_are_those_of_the_contract():
    scores = scm_spacy.coterms(corpus(), TARGETS, by=["year", "country"], lexicon=LEXICON)
    assert " ".join(scores.columns) == (
        "target year country dimension posts authors words matched coverage high low score "
        "ci_low ci_high baseline thin"
    )
    assert len(scores) == 4 * 3 * 2 * 2
    assert scores["target"].iloc[0] == "(all)"


@pytest.mark.parametrize("denominator", ["matched", "words", "polar", "posts"])
def test_score_and_interval_equal_a_jackknife_by_hand(denominator):
    posts = with_parts(corpus(), denominator)
    scores = scm_spacy.coterms(
        posts, TARGETS, by="country", lexicon=LEXICON, denominator=denominator
    )
    row = one_row(scores, target="nurse", country="US", dimension="warmth")
    cell = posts[posts["country"] == "US"]
    own = cell[cell["nurse"]]
    reach = stats.t.ppf(0.975, kish(own)) * jackknife_error(pooled, own)
    assert (row["posts"], row["authors"]) == (len(own), own["author"].nunique())
    assert row[["score", "ci_low", "ci_high", "baseline"]].tolist() == pytest.approx(
        [pooled(own), pooled(own) - reach, pooled(own) + reach, pooled(cell)]
    )
    assert row["coverage"] == row["matched"] / row["words"]


def test_posts_are_the_clusters_where_there_are_no_authors():
    posts = pd.DataFrame({"text": ["kind nurse", "rude nurse"] * 200})
    alone = one_row(
        scm_spacy.coterms(posts, "nurse", lexicon=LEXICON), target="nurse", dimension="warmth"
    )
    assert alone["authors"] is pd.NA
    assert not alone["thin"]
    assert alone["ci_high"] == pytest.approx(1.96 / 20, rel=0.2)
    # The same posts from six authors, each always kind or always rude, say far less.
    with pytest.warns(ScmWarning, match="5 authors or fewer"):
        scores = scm_spacy.coterms(
            posts.assign(author=np.arange(400) % 6), "nurse", lexicon=LEXICON
        )
    clustered = one_row(scores, target="nurse", dimension="warmth")
    assert (clustered["authors"], clustered["thin"], clustered["ci_high"]) == (6, True, 1)


def test_thin_and_empty_cells_keep_their_rows():
    posts = pd.DataFrame({"text": ["kind nurse", "rude", "nurse"], "country": ["NA", None, "CA"]})
    scores = scm_spacy.coterms(posts, "nurse", by="country", lexicon=LEXICON, denominator="posts")
    rows = scores.query("target == 'nurse' and dimension == 'warmth'")
    assert rows["country"].tolist() == ["CA", "NA", "(missing)"]
    assert rows["posts"].tolist() == [1, 1, 0]
    assert rows["score"].isna().tolist() == [True, False, True]
    assert rows["thin"].all()
    assert rows["ci_low"].isna().all()


def test_cells_are_in_numeric_order_and_keep_their_own_counts():
    posts = pd.DataFrame({"text": ["kind nurse", "rude nurse", "rude nurse"], "age": [10, 9, 9]})
    scores = scm_spacy.coterms(
        posts.assign(author=["a", "b", "c"]), "nurse", by="age", lexicon=LEXICON
    )
    rows = scores.query("target == 'nurse' and dimension == 'warmth'")
    assert rows[["age", "score", "authors"]].to_numpy().tolist() == [["9", -1, 2], ["10", 1, 1]]


@pytest.mark.parametrize(
    ("unit", "cells"),
    [
        ("year", ["2020", "2021"]),
        ("month", ["2020-12", "2021-01"]),
        ("week", ["2020-W53", "2021-W01"]),
        ("day", ["2020-12-31", "2021-01-01", "2021-01-04"]),
    ],
)
def test_calendar_units(unit, cells):
    posts = pd.DataFrame({"text": "kind nurse", "date": ["2021-01-04", "2020-12-31", "2021-01-01"]})
    scores = scm_spacy.coterms(posts, "nurse", by=unit, lexicon=LEXICON)
    assert scores[unit].unique().tolist() == cells


def test_a_by_name_may_not_collide_with_a_result():
    with pytest.raises(ScmError, match="--by 'score' has the name of a column"):
        scm_spacy.coterms(corpus().assign(score=1), TARGETS, by="score")


def test_results_do_not_depend_on_shards_or_on_stretches(monkeypatch):
    posts = corpus(1500).assign(author=lambda table: table.index % 700)
    whole = scm_spacy.study(posts, TARGETS, by="country", lexicon=LEXICON)
    monkeypatch.setattr("scm_spacy.io.tables.frames.BATCH_ROWS", 97)
    monkeypatch.setattr(copies, "_STRETCH_ROWS", 100)
    parts = scm_spacy.study(posts[::-1], TARGETS, by="country", lexicon=LEXICON, workers=3)
    assert parts.record["shards"]["total"] == 16
    assert parts.overall_scores["authors"].iloc[0] == 700
    for name in ("scores", "contrasts", "changes", "words"):
        pd.testing.assert_frame_equal(getattr(parts, name), getattr(whole, name), check_exact=True)


def test_pooling_cells_equals_a_run_without_them():
    posts = corpus()
    study = scm_spacy.study(posts, TARGETS, by=["country", "year"], lexicon=LEXICON)
    plain = scm_spacy.study(posts, TARGETS, lexicon=LEXICON)
    yearly = scm_spacy.coterms(posts, TARGETS, by="year", lexicon=LEXICON)
    pd.testing.assert_frame_equal(study.overall_scores, plain.scores)
    pd.testing.assert_frame_equal(study.overall_words, plain.words)
    pd.testing.assert_frame_equal(study.scores_by("year"), yearly.drop(columns="authors"))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["RT @a: kind nurse"] * 20 + ["nurse"] * 10, "Retweets are most of the posts on 'nurse'"),
        (["kind nurses"], "No post mentions 'nurse'"),
    ],
)
def test_warnings_are_shown_and_recorded(texts, message):
    with pytest.warns(ScmWarning, match=message):
        study = scm_spacy.study(pd.Series(texts), "nurse", lexicon=LEXICON)
    assert message in study.record["warnings"][0]
