"""Predicting values for unrated words."""

import json
import random
import string

import numpy as np
import pandas as pd
import pytest
import spacy
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from scm_spacy import ScmError, ScmWarning, extend_lexicon, lexicon_info, load_lexicon, lookup
from scm_spacy.polar import extension as regression
from scm_spacy.polar.extension import family_folds

_draw = random.Random(0)
WORDS = [
    "help",
    "helped",
    *("".join(_draw.choices(string.ascii_lowercase, k=7)) for _ in range(498)),
]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 6)).astype(np.float32)
# Two dimensions that the vectors hold, as people would rate them without error.
TRUTH = pd.DataFrame((VECTORS[:, :2] / 3).clip(-1, 1).astype(float), WORDS, ["warmth", "status"])
RATED, NEW = ["help", *WORDS[2:301]], WORDS[301:]


def pipeline(words=WORDS, vectors=VECTORS, name="tiny"):
    nlp = spacy.blank("en")
    nlp.meta["name"] = name
    for word, vector in zip(words, vectors, strict=True):
        nlp.vocab.set_vector(word, vector)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@pytest.fixture
def ratings():
    return TRUTH.loc[RATED].round(3)


def noisy(ratings, spread):
    return (ratings + np.random.default_rng(1).normal(0, spread, ratings.shape)).clip(-1, 1)


def test_new_words_get_their_values_and_ratings_stay(nlp, ratings):
    extension = extend_lexicon(ratings, words=[*NEW, RATED[5].upper()], embeddings=nlp)
    frame = extension.lexicon.to_frame()
    assert frame.loc[RATED].equals(ratings.rename_axis("term"))
    assert (frame.loc[NEW] - TRUTH.loc[NEW]).abs().mean().max() < 0.1
    assert extension.lexicon.is_predicted[:, 0].tolist() == [False] * 300 + [True] * len(NEW)
    assert extension.record["settings"]["embeddings"] == "en_tiny"


def test_the_reported_accuracy_is_that_on_new_words(nlp):
    rated = noisy(TRUTH, 0.3)
    extension = extend_lexicon(rated.loc[RATED], words=NEW, embeddings=nlp)
    reported = extension.accuracy.set_index("dimension")
    measured = extension.lexicon.to_frame().loc[NEW].corrwith(rated.loc[NEW])
    assert reported["pearson"].to_dict() == pytest.approx(measured.to_dict(), abs=0.08)
    assert reported["pearson"].tolist() == pytest.approx(
        extension.held_out.corrwith(rated).tolist()
    )
    assert reported[["rated", "predicted"]].to_numpy().tolist() == [[300, len(NEW)]] * 2


def test_predictions_are_as_spread_as_ratings(nlp, ratings):
    rated = noisy(ratings, 0.3)
    extension = extend_lexicon(rated, words=NEW, embeddings=nlp)
    spread = extension.lexicon.to_frame().loc[NEW].std() / rated.std()
    assert spread.tolist() == pytest.approx([1, 1], abs=0.12)
    shares = extension.accuracy
    assert (shares["polar_held_out"] - shares["polar_rated"]).abs().max() < 0.05


def test_ratings_that_the_vectors_cannot_explain_are_reported(nlp, ratings):
    ratings["warmth"] = np.random.default_rng(2).permutation(ratings["warmth"])
    with pytest.warns(ScmWarning, match="predicts warmth poorly"):
        accuracy = extend_lexicon(ratings, words=NEW, embeddings=nlp).accuracy
    assert accuracy["pearson"][0] < 0.15 < 0.9 < accuracy["pearson"][1]


@pytest.mark.parametrize("most_terms", [300, 100])
def test_folds_equal_refitted_reference_models(monkeypatch, ratings, most_terms):
    monkeypatch.setattr(regression, "MOST_TERMS", most_terms)
    monkeypatch.setattr(regression, "_PENALTIES", (0.3,))
    folds, values = np.arange(300) % 10, ratings.to_numpy()
    vectors, mean = VECTORS[2:302], values.mean(axis=0)
    _, held_out = regression.kernel_ridge(vectors, values, folds, vectors[:1])
    terms, expected = normalize(vectors - vectors.mean(axis=0)), np.zeros(values.shape)
    parts = np.array_split(np.random.default_rng(0).permutation(300), 300 // most_terms)
    for fold in range(10):
        for rows in (part[folds[part] != fold] for part in parts):
            reference = KernelRidge(alpha=0.3, kernel="rbf", gamma=regression._GAMMA / 2)
            reference.fit(terms[rows], values[rows] - mean)
            expected[folds == fold] += reference.predict(terms[folds == fold]) / len(parts)
    stretch = (values.std(axis=0) / expected.std(axis=0)).clip(1, 2)
    assert held_out == pytest.approx((mean + stretch * expected).clip(-1, 1), abs=1e-3)


def test_relatives_share_a_fold():
    families = [
        ["kind", "kindly", "kindness", "unkind", "unkindness"],
        ["trust", "distrust", "mistrustful", "untrustworthy"],
        ["interest", "uninteresting", "disinterested"],
    ]
    terms = [*WORDS, *(word for family in families for word in family)]
    fold_of = dict(zip(terms, family_folds(terms, 10), strict=True))
    assert [len({fold_of[word] for word in family}) for family in families] == [1, 1, 1]
    assert np.bincount(family_folds([f"word{i}" for i in range(40)], 10)).tolist() == [4] * 10


@pytest.mark.parametrize("lemmas", [True, False])
def test_an_inflection_keeps_the_rating_of_its_lemma(nlp, ratings, lemmas):
    extension = extend_lexicon(ratings, words=["helped"], embeddings=nlp, lemmas=lemmas)
    expected = TRUTH.loc["help" if lemmas else "helped"].tolist()
    assert extension.lexicon.values[-1] == pytest.approx(expected, abs=0.001 if lemmas else 0.15)
    assert extension.inflections == ("helped",) * lemmas


def test_a_word_with_no_vector_is_left_out_aloud(nlp, ratings):
    with pytest.warns(ScmWarning, match=r"Left out: 2 of.*'absent'"):
        extension = extend_lexicon(ratings, words=["absent", NEW[0], "help!"], embeddings=nlp)
    assert extension.missing == ("absent", "help!")
    assert extension.lexicon.terms[300:] == (NEW[0],)


def test_a_word_that_one_source_lacks_is_predicted_from_the_other(nlp, ratings):
    fewer = pipeline(WORDS[:-50], VECTORS[:-50, :3], "fewer")
    joined = extend_lexicon(ratings, words=NEW, embeddings=[fewer, nlp])
    alone = extend_lexicon(ratings, words=NEW, embeddings=nlp)
    assert joined.lexicon.values[-50:] == pytest.approx(alone.lexicon.values[-50:], abs=0.011)
    counts = joined.accuracy.groupby("embeddings")["predicted"].max().to_dict()
    assert counts == {"en_fewer + en_tiny": len(NEW) - 50, "en_tiny": 50}


def test_each_dimension_learns_from_its_own_terms(nlp, ratings):
    ratings.iloc[:100, 1] = np.nan
    extension = extend_lexicon(ratings, words=NEW, embeddings=nlp)
    assert extension.accuracy["rated"].tolist() == [300, 200]
    assert extension.lexicon.to_frame()["status"].isna().sum() == 100


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.parquet"])
def test_the_table_loads_as_it_was_made_and_is_not_learned_from(nlp, ratings, tmp_path, name):
    seven_point = (ratings * 3).round()
    first = extend_lexicon(seven_point, words=NEW, embeddings=nlp, output=tmp_path / name)
    loaded = load_lexicon(tmp_path / name, scale="1:9")
    assert loaded.hash == first.lexicon.hash
    assert loaded.rated().hash == load_lexicon(seven_point).hash
    again = extend_lexicon(loaded, words=NEW, embeddings=nlp)
    assert again.accuracy["rated"].tolist() == [300, 300]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"words": RATED[:3]}, "no word to add"),
        ({"words": ["absent"]}, "no vector in en_tiny"),
        ({"words": [NEW[0], None]}, "must be text"),
        ({"lexicon": TRUTH[:20]}, "Only 20 terms rated for warmth"),
        ({"lexicon": TRUTH[:99].assign(status=-1)}, "Every term has the same status"),
        ({"output": "out.json"}, r"ends in \.tsv"),
        ({"embeddings": "en_core_web_absent"}, "spacy download en_core_web_lg"),
    ],
)
def test_bad_input(nlp, ratings, given, message):
    with pytest.raises(ScmError, match=message):
        extend_lexicon(**{"lexicon": ratings, "words": NEW, "embeddings": nlp} | given)


def test_a_pipeline_without_vectors_says_how_to_get_them(ratings):
    with pytest.raises(ScmError, match="spacy download en_core_web_lg"):
        extend_lexicon(ratings, words=NEW, embeddings=spacy.blank("en"))


def test_the_command(scm, write, tmp_path, nlp, ratings):
    nlp.to_disk(tmp_path / "vectors")
    write("mine.csv", (ratings * 4 + 5).to_csv(index_label="word"))
    write("words.txt", "\n".join(NEW))
    options = ["--scale", "1:9", "--words", "words.txt", "--embeddings", "vectors", "--json"]
    done = scm("lexicon", "extend", "mine.csv", *options, "-o", "grown.tsv")
    assert [row["pearson"] > 0.9 for row in json.loads(done.stdout)] == [True, True]
    assert f"300 rated and {len(NEW)} predicted" in done.stderr
    assert lexicon_info(tmp_path / "grown.tsv")["predicted"].tolist() == [len(NEW)] * 2
    found = lookup(NEW, lexicon=tmp_path / "grown.tsv").set_index("word")
    assert found["status"].corr(TRUTH["status"]) > 0.9


def test_english_vectors_are_no_default_for_another_language():
    with pytest.raises(ScmError, match="default vectors are English, and open-es is not"):
        extend_lexicon("open-es", words=["zalamerísimo"])
