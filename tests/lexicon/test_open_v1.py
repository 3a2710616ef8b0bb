"""The bundled lexicon."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from open_lexicon.vocabulary import listed

from scm_spacy import lexicon_info, load_lexicon, lookup
from scm_spacy.lexicon.bundled import neutral_terms
from scm_spacy.matching.languages import bundled_lines

FOLDER = Path(__file__).parents[2] / "scm_spacy" / "lexicons"
IDENTITY_TERMS = """
    man men woman women boy girl male female gay lesbian bisexual transgender queer muslim christian
    jew jewish hindu buddhist catholic atheist american african asian mexican chinese arab latino
    hispanic indian european black white immigrant refugee migrant elderly disabled
"""


def test_the_source_is_whole_ratings_of_distinct_words():
    path = FOLDER / "open-v1.tsv"
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    assert header == ["term", "trust", "sociability", "competence"]
    assert len({row[0] for row in rows}) == len(rows) >= 5000
    assert len(rows) + len(neutral_terms()) == len(load_lexicon("open-v1-rated"))
    assert [row[0] for row in rows if not re.fullmatch(r"[a-z]+(-[a-z]+)*", row[0])] == []
    ratings = np.array([row[1:] for row in rows], float)
    assert (ratings.min(), ratings.max()) == (-3, 3)
    assert np.mean(ratings % 1 == 0) > 0.99


def test_it_covers_the_four_quadrants():
    frame = load_lexicon("open-v1-rated").to_frame()
    assert list(frame) == ["warmth", "competence", "trust", "sociability"]
    for warm in (1, -1):
        for able in (1, -1):
            assert sum((warm * frame.warmth >= 0.5) & (able * frame.competence >= 0.33)) >= 50


def test_it_has_no_function_words_or_identity_terms():
    terms = set(load_lexicon().terms)
    assert terms & set(IDENTITY_TERMS.split()) == set()
    also_content_words = {"like"}
    assert terms & {*bundled_lines("stop_words"), *bundled_lines("negators")} <= also_content_words


@pytest.mark.parametrize("name", ["open-v1", "open-v1-rated"])
def test_it_says_that_it_is_model_labelled(name):
    source = load_lexicon(name).describe()["sources"][0]
    assert "model-labelled" in source["citation"]
    assert "For published results use Words of Warmth" in source["citation"]


def test_it_is_its_two_files_as_the_general_reader_reads_them():
    paths = [FOLDER / "open-v1.tsv", FOLDER / "open-v1-predicted.tsv"]
    whole, read = load_lexicon(), load_lexicon(paths)
    in_files = ~whole.to_frame().index.isin(neutral_terms())
    assert whole.to_frame()[in_files].equals(read.to_frame())
    assert np.array_equal(whole.is_predicted[in_files], read.is_predicted)
    assert whole.rated().describe() == load_lexicon("open-v1-rated").describe()
    assert sum(path.stat().st_size for path in paths) < 3_000_000


def test_info_tells_rated_from_predicted():
    info, rated = lexicon_info(), len(load_lexicon("open-v1-rated"))
    assert set(info["rated"]) == {rated}
    assert set(info["predicted"]) == {len(load_lexicon()) - rated}
    assert info["predicted"].min() > 55_000


def test_rare_words_are_no_more_often_polar_than_rated_ones():
    whole, rated = lexicon_info(), lexicon_info("open-v1-rated")
    polar = [info["high"] + info["low"] for info in (whole, rated)]
    ratio = ((polar[0] - polar[1]) / whole["predicted"]) / (polar[1] / whole["rated"])
    assert ratio.between(0.2, 1).all()


@pytest.mark.filterwarnings("ignore:Not in")
def test_predictions_change_no_word_that_the_ratings_score():
    words = load_lexicon().terms
    before = lookup(words, lexicon="open-v1-rated").drop(columns="term").dropna()
    assert len(before) > len(load_lexicon("open-v1-rated"))
    after = lookup(before["word"])[before.columns[1:]].to_numpy()
    assert np.abs(after - before.iloc[:, 1:].to_numpy()).max() < 1e-9


@pytest.mark.filterwarnings("ignore:Not in")
def test_no_barred_word_gets_a_predicted_value_even_by_its_lemma():
    barred = [word.strip("*") for word in (*listed("identity_terms"), *listed("other_words"))]
    barred += [*IDENTITY_TERMS.split(), "john", "mary", "smith", "james", "williams", "obama"]
    words = [*barred, *(f"{word}s" for word in IDENTITY_TERMS.split())]
    by_prediction = (
        lookup(words)["term"].notna() & lookup(words, lexicon="open-v1-rated")["term"].isna()
    )
    assert np.array(words)[by_prediction].tolist() == []
