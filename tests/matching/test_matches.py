"""What a match is: words, phrases, possessives and stop words."""

import pandas as pd
import pytest
from match_counts import counts, scored

from scm_spacy import ScmError, ScmWarning, coterms


@pytest.mark.parametrize(
    ("added", "text", "expected", "words"),
    [
        ({}, "Kind KIND kind!", (3, 0, 3), 3),
        ({}, "cold fish and cold tea", (0, 2, 3), 5),
        ({}, "#kind #KindNurses", (2, 0, 2), 3),
        ({}, "@kind rude nurse", (0, 1, 1), 2),
        ({}, "kind😀nurse", (1, 0, 1), 3),
        ({"amp": -1}, "kind &amp; honest", (2, 0, 2), 2),
        ({}, "kind-honest", (2, 0, 2), 2),
        ({"fair": 0.5}, "fair", (1, 0, 1), 1),
        ({"null": -1}, "null", (0, 1, 1), 1),
        ({"❤️": 1, "👎": -1}, "❤ ❤️ 👎🏿", (2, 1, 3), 3),
        ({"can’t stand": -1}, "CAN'T  stand", (0, 1, 1), 2),
        ({"café": 1}, "cafe\u0301 cafe", (1, 0, 1), 2),
    ],
)
def test_counts(lexicon_with, added, text, expected, words):
    assert counts(text, lexicon_with(added)) == expected
    assert scored(text, lexicon_with(added))["words"] == words


@pytest.mark.parametrize(
    "text", ["cold fish", "cold-fish", "#ColdFish", "cold\nfish", "cold fish's"]
)
def test_a_phrase_is_one_match(lexicon, text):
    assert scored(text, lexicon)["warmth_mean"] == -1


@pytest.mark.parametrize(
    "text",
    ["cold, fish", "cold - fish", "cold #fish", "cold @a fish", "cold 😀 fish", "cold fishes"],
)
def test_a_phrase_matches_only_whole_and_as_listed(lexicon, text):
    assert scored(text, lexicon)["warmth_mean"] == -0.67


def test_the_leftmost_then_the_longest_wins(lexicon_with):
    path = lexicon_with({"fish tea cup": 1, "cold fish pie crust": 1})
    assert counts("cold fish tea cup", path) == (0, 1, 2)
    assert counts("cold fish pie crust", path) == (1, 0, 1)
    assert counts("cold fish pie", path) == (0, 1, 1)


@pytest.mark.parametrize(
    ("text", "phrases", "expected"),
    [
        ("warm-hearted, warm hearted, down to earth", True, (3, 0, 3)),
        ("a has-been", True, (0, 1, 1)),
        ("it has been kind", True, (1, 0, 1)),
        ("make-up", True, (0, 0, 1)),
        ("make up", True, (1, 0, 1)),
        ("warm-hearted, warm hearted, make up", False, (1, 0, 1)),
    ],
)
def test_hyphenated_terms(lexicon_with, text, phrases, expected):
    added = {"warm-hearted": 1, "down-to-earth": 1, "has-been": -1, "make-up": 0, "make up": 1}
    assert counts(text, lexicon_with(added), phrases=phrases) == expected


def test_without_phrases_their_words_count(lexicon):
    assert scored("cold fish", lexicon, phrases=False)["warmth_mean"] == -0.67


def test_a_phrase_of_one_dimension_does_not_hide_the_words_of_another(write, lexicon):
    both = [lexicon, write("able.csv", "term,competence\nhonest broker,1\nhonest,-1\n")]
    assert counts("an honest broker", both) == (1, 0, 1)
    assert counts("an honest broker", both, "competence") == (1, 0, 1)


def test_stop_words_are_words_but_never_match(write, lexicon_with):
    path = lexicon_with({"with": 1, "like": 1, "let": 1, "deal with": -1, "friend": 1})
    text = "with likes, deal with, let's, friends, friend"
    assert counts(text, path) == (5, 1, 6)
    assert counts(text, path, stop_words="english") == (3, 1, 4)
    assert counts(text, path, stop_words=write("stop.txt", "Let’s\nfriends\n")) == (3, 1, 4)
    assert counts(text, path, stop_words=pd.Series(["deal with", "friend"])) == (4, 0, 4)
    assert scored(text, path, stop_words="english")["words"] == 7


def test_terms_that_cannot_match_are_named(write, lexicon_with):
    with pytest.warns(ScmWarning, match=r"2 terms .* never match: ':\)', 'h\*lp'"):
        assert counts("help :) kind", lexicon_with({":)": 1, "h*lp": 1})) == (1, 0, 1)
    with pytest.raises(ScmError, match="No term of stems"):
        counts("help", write("stems.csv", "term,warmth\nhelp!,-1\n"))


def nurse_row(text, lexicon, **options):
    posts = pd.DataFrame({"text": [text]})
    table = coterms(posts, "nurse=nurse,nurses", lexicon=lexicon, progress=False, **options)
    return table.set_index("target").loc["nurse"]


@pytest.mark.parametrize(("text", "high"), [("#kind #KindNurses", 2), ("kind😀nurse", 1)])
def test_hashtags_and_emoji_do_not_hide_a_target(lexicon, text, high):
    assert nurse_row(text, lexicon)[["posts", "high"]].tolist() == [1, high]


@pytest.mark.parametrize("text", ["rude nurse", "rude nurses"])
def test_a_target_is_not_its_own_co_term(lexicon_with, text):
    row = nurse_row(text, lexicon_with({"nurse": 1}))
    assert row[["high", "low", "words", "score"]].tolist() == [0, 1, 1, -1]
