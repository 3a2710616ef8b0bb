"""Tables of terms: reading, expanding and translating."""

import gzip

import numpy as np
import pandas as pd
import pytest

from scm_spacy import ScmError, ScmWarning, expand_terms, translate_terms
from scm_spacy.detector.data.terms import read_categories
from scm_spacy.embeddings.vectors import unit
from scm_spacy.polar.wordnet import find_wordnet

TERMS = {"behaviour": ["talkative", "drama queen"], "activity": ["cook", "dish"]}
#: Invented edges, in ConceptNet's layout.
EDGES = [
    ("Synonym", "en/talkative/a", "en/chatty"),
    ("SimilarTo", "en/gabby/a/wn", "en/talkative/a/wn"),
    ("Synonym", "fr/bavarde/a", "en/talkative"),
    ("Synonym", "en/drama_queen/n", "en/prima_donna"),
    ("Antonym", "en/talkative", "en/quiet"),
    ("RelatedTo", "en/cook", "en/fire"),
    ("Synonym", "en/chatty", "en/newsy"),
    ("Synonym", "en/cook/v", "en/stir"),
    ("Synonym", "en/drama_queen", "en/stir"),
    ("Synonym", "en/cook", "en/dish"),
    ("Synonym", "de/dish", "en/not_english"),
    ("Synonym", "en/pain_in_neck/n", "en/pest"),
    ("Synonym", "de/gross/a", "de/riesig"),
]


@pytest.fixture
def assertions(write):
    lines = (
        f'/a/[/r/{r}/,/c/{a}/,/c/{b}/]\t/r/{r}\t/c/{a}\t/c/{b}\t{{"weight": 1.0}}\n'
        for r, a, b in EDGES
    )
    return write("assertions.csv.gz", gzip.compress("".join(lines).encode()))


def test_a_table_as_excel_saves_it_reads_as_a_clean_one(write):
    path = write("t.csv", "Word ;Category\r\nNaïve;behaviour\r\n;\r\nNA;other\r\n".encode("utf-16"))
    assert read_categories(path) == {"naïve": "behaviour", "na": "other"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("term,category\ncook,a\nCook,b\n", "line 3: 'Cook' is both 'a' and 'b'"),
        ("term,category\ncook,\n", "line 2: give both"),
        ("cook,activity\n", "needs a header"),
    ],
)
def test_faults_in_the_table_are_placed(write, content, message):
    with pytest.raises(ScmError, match=message):
        read_categories(write("t.csv", content))


def test_conceptnet_gives_synonyms_both_ways_and_one_step_far(assertions, tmp_path):
    with pytest.warns(ScmWarning, match="fit two categories: 'stir'"):
        table = expand_terms(TERMS, tmp_path / "t.csv", conceptnet=assertions, into=["en", "fr"])
    assert table.iloc[4:].to_numpy().tolist() == [
        ["bavarde", "behaviour", "talkative", "Synonym"],
        ["chatty", "behaviour", "talkative", "Synonym"],
        ["gabby", "behaviour", "talkative", "SimilarTo"],
        ["prima donna", "behaviour", "drama queen", "Synonym"],
    ]
    assert read_categories(tmp_path / "t.csv") == dict(table[["term", "category"]].to_numpy())


@pytest.mark.parametrize(
    ("term", "language", "synonym"),
    [("a pain-in-the-neck", "en", "pest"), ("groß", "de", "riesig")],
)
def test_terms_are_looked_up_as_conceptnet_spells_them(assertions, term, language, synonym):
    table = expand_terms({"trait": term}, conceptnet=assertions, language=language)
    assert table["term"].tolist() == [term, synonym]
    assert table.attrs["record"]["settings"]["into"] == [language]


def test_the_command_keeps_to_one_language_unless_asked(scm, write, assertions, tmp_path):
    write("t.csv", "term,category\ntalkative,behaviour\n")
    scm("data", "expand", "t.csv", "--conceptnet", assertions, "-o", "more.csv")
    assert pd.read_csv(tmp_path / "more.csv")["term"].tolist() == ["talkative", "chatty", "gabby"]
    assert "both an input and" in scm("data", "expand", "t.csv", "-o", "t.csv", status=1).stderr


def test_a_wrong_or_broken_conceptnet_is_refused(assertions, write):
    with pytest.raises(ScmError, match="line 1: this is not an assertion"):
        expand_terms(TERMS, conceptnet=write("other.csv", "a,b\n"))
    with pytest.raises(ScmError, match="cut short"):
        expand_terms(TERMS, conceptnet=write("cut.csv.gz", assertions.read_bytes()[:-8]))
    with pytest.raises(ScmError, match="no synonyms in the language 'eng'"):
        expand_terms(TERMS, conceptnet=assertions, language="eng")


@pytest.mark.skipif(find_wordnet() is None, reason="WordNet is not installed")
def test_wordnet_gives_synonyms_and_similar_adjectives():
    found = expand_terms({"behaviour": ["talkative"]}).set_index("term")["relation"]
    assert (found["chatty"], found["voluble"]) == ("Synonym", "SimilarTo")
    assert "taciturn" not in found


class Plane:
    name, contextual = "a plane", False

    def __init__(self, **points):
        self.points = points

    def __call__(self, texts):
        return unit(np.array([self.points.get(text, (0, 0)) for text in texts], np.float32))

    def words(self):
        return list(self.points)


def test_translation_takes_the_nearest_word_of_the_other_language():
    english = Plane(talkative=(1, 0), cook=(0, 1), dish=(-1, -1))
    french = Plane(bavarde=(4, 3), cuisiner=(0, 2), chat=(-1, 1))
    with pytest.warns(ScmWarning, match="2 terms have no vector, or no word near enough"):
        table = translate_terms(
            TERMS, embeddings=english, into_embeddings=french, min_similarity=0.5
        )
    assert table[["term", "category", "source"]].to_numpy().tolist() == [
        ["cuisiner", "activity", "cook"],
        ["bavarde", "behaviour", "talkative"],
    ]
    assert table["similarity"].tolist() == pytest.approx([1, 0.8])
