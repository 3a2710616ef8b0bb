import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from study_corpus import LEXICON, TARGETS, corpus, one_row

import scm_spacy
from scm_spacy import ScmWarning
from scm_spacy.studies import word_shifts
from scm_spacy.studies.evidence.examples import masked

# Competence rates other terms than warmth does, so the two are matched apart.
UNEVEN = pd.concat(
    [LEXICON, pd.DataFrame({"term": ["kind tea"], "competence": [-1]})], ignore_index=True
)


def test_two_corpora_differ_by_their_contributions(lexicon):
    posts = pd.Series(["alpha kind kind rude tea", "beta kind rude rude tea"])
    study = scm_spacy.study(posts, ["alpha", "beta"], lexicon=lexicon)
    assert one_row(study.contrasts, versus="beta")["difference"] == 0.5
    columns = ["target", "term", "pole", "matched", "baseline_matched", "contribution"]
    assert study.words[columns].to_numpy().tolist() == [
        ["alpha", "kind", "high", 2, 3, 0.125],
        ["alpha", "rude", "low", 1, 3, 0.125],
        ["beta", "kind", "high", 1, 3, -0.125],
        ["beta", "rude", "low", 2, 3, -0.125],
    ]


@pytest.mark.parametrize("denominator", ["matched", "words", "polar", "posts"])
@pytest.mark.parametrize("options", [{}, {"top": 1}, {"window": 2, "negation": 2}], ids=str)
@pytest.mark.filterwarnings("ignore:With --denominator posts")
def test_contributions_sum_to_the_distance_from_the_baseline(denominator, options):
    posts = corpus().assign(text=lambda table: table["text"].str.replace("cup", "not"))
    study = scm_spacy.study(
        posts, TARGETS, by="country", lexicon=UNEVEN, denominator=denominator, **options
    )
    keys = ["target", "country", "dimension"]
    scores = study.scores.query("target != '(all)'").set_index(keys)
    sums = (
        study.words.groupby(keys, observed=True)[["contribution", "matched"]]
        .sum()
        .reindex(scores.index)
    )
    np.testing.assert_allclose(
        sums["contribution"], scores["score"] - scores["baseline"], atol=1e-14
    )
    assert sums["matched"].tolist() == (scores["high"] + scores["low"]).tolist()
    assert ("(other terms)" in set(study.words["term"])) == ("top" in options)
    assert study.words["negated"].any() == ("negation" in options)


def test_the_listed_terms_are_the_largest():
    every, top = (scm_spacy.study(corpus(), TARGETS, lexicon=LEXICON, top=n).words for n in (99, 2))
    largest = every.groupby(["target", "dimension"], observed=True).head(2)
    assert top.dropna()["term"].tolist() == largest["term"].tolist()
    sizes = every.query("target == 'nurse' and dimension == 'warmth'")["contribution"].abs()
    assert sizes.is_monotonic_decreasing


def test_too_many_cells_are_pooled_with_a_warning(monkeypatch):
    expected = scm_spacy.study(corpus(), TARGETS, lexicon=LEXICON).words
    monkeypatch.setattr(word_shifts, "MAX_ENTRIES", 30)
    monkeypatch.setattr("scm_spacy.io.tables.frames.BATCH_ROWS", 100)
    with pytest.warns(ScmWarning, match="pools them"):
        study = scm_spacy.study(corpus(), TARGETS, by="year", lexicon=LEXICON)
    pd.testing.assert_frame_equal(study.words, expected)


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.sampled_from(["nurse", "doctor", "kind", "rude", "cup"]), max_size=12),
        max_size=6,
    ),
    st.integers(1, 4),
)
def test_a_window_counts_the_words_near_each_target(posts, reach):
    posts = [["nurse", "doctor"], *posts]
    texts = pd.Series([" ".join(post) for post in posts])
    scores = scm_spacy.coterms(texts, ["nurse", "doctor"], lexicon=LEXICON, window=reach)
    for target in ("nurse", "doctor"):
        near = [
            w
            for post in posts
            for i, w in enumerate(post)
            if target in post[max(i - reach, 0) : i + reach + 1]
        ]
        row = one_row(scores, target=target, dimension="warmth")
        assert (row["high"], row["low"]) == (near.count("kind"), near.count("rude"))
        assert row["words"] == len(near) - near.count("nurse") - near.count("doctor")


def test_with_a_window_the_rest_is_still_the_other_posts(lexicon):
    posts = pd.Series(["rude rude kind nurse cold fish", "tea", "kind"])
    study = scm_spacy.study(posts, "nurse", lexicon=lexicon, window=1)
    assert study.scores["score"].tolist() == [pytest.approx(-1 / 6), 1]
    assert study.contrasts["difference"].tolist() == [1 - 0.5]


def test_examples_are_distinct_masked_and_show_the_term():
    texts = [
        "@ann kind nurse",
        "@bob kind nurse",
        "kind nurse https://t.co/x",
        "a kind nurse",
        "kind",
        f"nurse {'so ' * 300}rude",
    ]
    examples = scm_spacy.study(pd.Series(texts), "nurse", lexicon=UNEVEN, examples=2).examples
    assert examples.query("term == 'kind'")["text"].tolist() == [
        "@user kind nurse",
        "kind nurse [link]",
    ]
    long = one_row(examples, term="rude")["text"]
    assert re.fullmatch("nurse( so)+ … (so )+rude", long)
    assert len(long) < 330
    assert scm_spacy.study(pd.Series(texts), "nurse").examples is None


@pytest.mark.parametrize("window", [None, 2])
def test_a_quote_shows_the_mention_and_the_very_word_that_was_scored(lexicon_with, window):
    filler = "né &amp; so " * 90
    texts = [f"we lie low {filler}the nurses lied again {filler}", "nurses: kind@mail.example"]
    options = {"lexicon": lexicon_with({"lie": -1}), "window": window, "examples": 3}
    (quote,) = scm_spacy.study(pd.Series(texts), "nurses", **options).examples["text"]
    assert re.fullmatch("….* so the nurses lied again né & .*…", quote)


@pytest.mark.parametrize(
    "name",
    [
        "@ann_b",
        "＠ann",
        "&#64;ann",
        "@ann.bsky.social",
        "@ann@host.example",
        "ann@mail.example",
        "u/ann",
        "/u/ann-b",
    ],
)
def test_handles_are_masked(name):
    assert masked(f"ask {name}, you/me") == "ask @user, you/me"
