"""The bundled lexicon."""

import csv
import re
from pathlib import Path

import numpy as np

from scm_spacy import load_lexicon
from scm_spacy.matching.bundled import bundled_lines

IDENTITY_TERMS = """
    man men woman women boy girl male female gay lesbian bisexual transgender queer muslim christian
    jew jewish hindu buddhist catholic atheist american african asian mexican chinese arab latino
    hispanic indian european black white immigrant refugee migrant elderly disabled
"""


def test_the_source_is_whole_ratings_of_distinct_words():
    path = Path(__file__).parents[2] / "lexicons" / "open-v1.tsv"
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    assert header == ["term", "trust", "sociability", "competence"]
    assert len({row[0] for row in rows}) == len(rows) == len(load_lexicon()) >= 5000
    assert [row[0] for row in rows if not re.fullmatch(r"[a-z]+(-[a-z]+)*", row[0])] == []
    ratings = np.array([row[1:] for row in rows], float)
    assert (ratings.min(), ratings.max()) == (-3, 3)
    assert np.mean(ratings % 1 == 0) > 0.99


def test_it_covers_the_four_quadrants():
    frame = load_lexicon().to_frame()
    assert list(frame) == ["warmth", "competence", "trust", "sociability"]
    for warm in (1, -1):
        for able in (1, -1):
            assert sum((warm * frame.warmth >= 0.5) & (able * frame.competence >= 0.33)) >= 50


def test_it_has_no_function_words_or_identity_terms():
    terms = set(load_lexicon().terms)
    assert terms & set(IDENTITY_TERMS.split()) == set()
    also_content_words = {"like"}
    assert terms & {*bundled_lines("stop_words"), *bundled_lines("negators")} <= also_content_words


def test_it_says_that_it_is_model_labelled():
    (source,) = load_lexicon("open-v1").describe()["sources"]
    assert "model-labelled" in source["citation"]
    assert "For published results use Words of Warmth" in source["citation"]
