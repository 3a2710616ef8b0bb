import datetime
import random

import pandas as pd
import pytest
from post_files import cells, counts, delimited, json_lines

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus.filters import Seen, digests

ROWS = [
    ["name", "id", "lang", "date", "is_retweet", "text"],
    ["a", "1", "en", "2019-12-31T23:59:59Z", "FALSE", "kind  tea"],
    ["b", "2", "EN-gb", "2020-01-01T00:00:00Z", "0.0", "RT @ann: kind"],
    ["c", "1", "de", "2020-01-31T23:59:59Z", "TRUE", "rude"],
    ["d", "", "enm", "2020-02-01T00:00:00Z", "", " kind tea"],
    ["e", "", "", "", "NA", ""],
    ["f", "NA", "en", "2021-01-01T00:00:00Z", "f", ""],
    ["g", "NA", "en", "2021-01-01T00:00:00Z", "no", "Kind tea"],
]


@pytest.mark.parametrize(
    ("options", "kept", "skipped"),
    [
        ({}, "abcdefg", {}),
        ({"language": "en"}, "abfg", {"other_language": 3}),
        ({"language": "English"}, "abfg", {"other_language": 3}),
        ({"language": "en-GB, de"}, "bc", {"other_language": 5}),
        ({"since": "2020"}, "bcdfg", {"no_date": 1, "outside_dates": 1}),
        ({"until": "2020"}, "abcd", {"no_date": 1, "outside_dates": 2}),
        ({"since": "2020-01", "until": "2020-01"}, "bc", {"no_date": 1, "outside_dates": 4}),
        ({"until": datetime.date(2020, 1, 31)}, "abc", {"no_date": 1, "outside_dates": 3}),
        ({"drop_retweets": True}, "adefg", {"retweet": 2}),
        ({"drop_duplicate_ids": True}, "abdefg", {"duplicate_id": 1}),
        ({"drop_duplicate_texts": True}, "abcefg", {"duplicate_text": 1}),
        (
            {"language": ["en"], "drop_retweets": True, "drop_duplicate_ids": True},
            "afg",
            {"other_language": 3, "retweet": 1},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*tagged posts are in another language")
def test_each_filter_and_its_count(write, lexicon, options, kept, skipped):
    path = write("p.csv", delimited(ROWS))
    scores = scm_spacy.score(path, lexicon=lexicon, keep="name", **options)
    assert "".join(scores["name"]) == kept
    assert (counts(scores)["skipped"], counts(scores)["records"]) == (skipped, 7)


def test_row_numbers_are_given_before_filters(write, lexicon):
    path = write("p.txt", "RT @ann: kind\nrude\nrude\ntea\n")
    scores = scm_spacy.score(path, lexicon=lexicon, drop_retweets=True, drop_duplicate_texts=True)
    assert cells(scores, "id") == ["2", "4"]


def test_duplicates_are_found_across_shards_and_files(write, lexicon, many_posts):
    paths = [write("a.jsonl", many_posts), write("b.csv", "id,text\n119999,a\n120000,b\n0,c\n")]
    scores = scm_spacy.score(paths, lexicon=lexicon, drop_duplicate_ids=True)
    assert cells(scores, "id") == [str(i) for i in range(120_001)]
    assert counts(scores)["skipped"] == {"duplicate_id": 2}


def test_seen_equals_a_set():
    seen, known, draw = Seen(), set(), random.Random(0)
    for _ in range(200):
        batch = [str(draw.randrange(3000)) for _ in range(draw.randrange(40))]
        expected = [value not in known and not known.add(value) for value in batch]
        assert seen.first_sightings(digests(batch)).tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "01/02/2020"}, "--since is '01/02/2020'. Write 2024"),
        ({"until": "2020-13"}, "--until is '2020-13'"),
        ({"since": "2021", "until": "2020"}, "is after --until"),
    ],
)
def test_a_bad_range(write, lexicon, options, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.score(write("p.csv", delimited(ROWS)), lexicon=lexicon, **options)


def test_filtering_everything_out_is_warned_of(write, lexicon):
    with pytest.warns(ScmWarning, match="No posts are left"):
        scores = scm_spacy.score(write("p.csv", delimited(ROWS)), lexicon=lexicon, language="fr")
    assert scores.empty


@pytest.mark.parametrize(
    ("text", "authors", "message"),
    [("RT @bo: kind nurse", 40, "Retweets are most"), ("kind nurse", 3, "authors or fewer")],
)
def test_what_dominates_a_target_is_warned_of(write, lexicon, text, authors, message):
    path = write("p.jsonl", json_lines({"author": i % authors, "text": text} for i in range(40)))
    with pytest.warns(ScmWarning, match=f"{message}.*'nurse'"):
        scm_spacy.coterms(path, {"nurse": ["nurse"]}, lexicon=lexicon)


def test_the_retweet_mark_can_be_kept_from_any_input():
    table = scm_spacy.score(pd.Series(["RT @a: kind", "kind"]), keep="retweet")
    assert table["retweet"].tolist() == ["true", "false"]
