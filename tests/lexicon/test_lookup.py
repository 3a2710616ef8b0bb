import json

import pytest

import scm_spacy
from scm_spacy import ScmError, ScmWarning

AGES = "\ufeffWord,OccurTotal,OccurNum,Freq_pm,Rating.Mean,Rating.SD,Dunno\r" + "".join(
    f"{word},20,20,1.5,{age},1,1\r\r"
    for word, age in {
        "kind": 4.0,
        "tea": 4.99,
        "cold": 4.2,
        "Honest": 4.5,
        "rude": 6.1,
        "cup": 3,
        "x": "NA",
    }.items()
)


def test_words_match_as_a_whole_and_missing_ones_are_named(lexicon):
    words = ["KIND", "kinder", "cold fish", "cold tea", "nurse", ""]
    with pytest.warns(ScmWarning, match="Not in warmth: 'cold tea', 'nurse', ''"):
        table = scm_spacy.lookup(words, lexicon=lexicon)
    assert table["word"].tolist() == words
    assert table.dropna()[["term", "warmth"]].to_numpy().tolist() == [
        ["kind", 1],
        ["kind", 1],
        ["cold fish", -1],
    ]


def test_each_dimension_takes_the_term_that_it_would_match_in_a_text(write):
    path = write("own.csv", "term,warmth,competence\nhelp,0.5,0.25\nhelping,-1,\n:),1,0\n")
    table = scm_spacy.lookup(["helping", "help", ":)"], lexicon=path)
    assert table.to_numpy().tolist() == [
        ["helping", "helping, help", -1, 0.25],
        ["help", "help", 0.5, 0.25],
        [":)", ":)", 1, 0],
    ]


def test_lookup_command_prints_and_plots(scm, tmp_path):
    done = scm("lookup", "kind", "lazy", "zzyzx", "--json", "-o", "words")
    rows = json.loads(done.stdout)
    assert rows[0]["warmth"] > 0.5 > rows[1]["competence"]
    assert rows[2]["warmth"] is None
    assert "'zzyzx'" in done.stderr
    assert "model-labelled" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "words.pdf",
        "words.png",
        "words.svg",
    ]
    assert ">lazy<" in (tmp_path / "words.svg").read_text()


def test_shares_by_age(write, lexicon):
    table = scm_spacy.acquisition(write("ages.csv", AGES), lexicon=lexicon)
    assert table.to_dict("records") == [
        {"dimension": "warmth", "age": 4, "words": 4, "high": 0.5, "neutral": 0.25, "low": 0.25},
        {"dimension": "warmth", "age": 6, "words": 1, "high": 0, "neutral": 0, "low": 1},
    ]


def test_acquisition_command_prints_and_plots(scm, write, tmp_path):
    done = scm("lexicon", "acquisition", write("ages.csv", AGES), "--json", "-o", "ages.svg")
    assert {row["dimension"] for row in json.loads(done.stdout)} == {
        "warmth",
        "competence",
        "trust",
        "sociability",
    }
    assert "Age of acquisition" in (tmp_path / "ages.svg").read_text()


def test_ages_of_other_words_are_refused(write, lexicon):
    with pytest.raises(ScmError, match="No word of"):
        scm_spacy.acquisition(write("ages.csv", "Word,Rating.Mean\ncup,3\n"), lexicon=lexicon)


def test_predicted_words_are_marked():
    with pytest.warns(ScmWarning, match="qqq"):
        table = scm_spacy.lookup(["kind", "unneighborly", "qqq"])
    assert table["origin"].fillna("").tolist() == ["rated", "predicted", ""]
