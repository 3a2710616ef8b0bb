"""The compiled scan gives what the plain definition gives."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from match_oracle import KEYCAPS, Oracle, words_of
from match_texts import any_text, negated_posts, posts, ratings_frame, scanned_words

from scm_spacy.matching.languages import bundled_lines, english_inflections
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.negation import ENGLISH_SCOPE
from scm_spacy.matching.spans import TextScanner
from scm_spacy.matching.words import find_words

OPTIONS = {
    "default": {},
    "negation": {"negation": 5},
    "bare": {"phrases": False, "lemmas": False, "negation": 1},
    "stop words": {"stop_words": ["tea", "nurses", "fish's", "make up"], "negation": 2},
}
inflections = cache(english_inflections)


@cache
def pair(name):
    """The matcher, and an oracle for each dimension."""
    options = MatchOptions.resolve(**OPTIONS[name])
    frame = ratings_frame()
    plain = vars(options) | {
        "lemmas": inflections() if options.lemmas else {},
        "scope": ENGLISH_SCOPE,
    }
    closed = bundled_lines("stop_words")
    oracles = [Oracle(frame[d].dropna().index, function_words=closed, **plain) for d in frame]
    return Matcher.load(frame, options), oracles


def scanned_matches(matcher, words, found, text):
    first = words.first[text]
    return [
        (
            matcher.lexicon.terms[found.entries[i]],
            found.starts[i] - first,
            found.ends[i] - first,
            found.negated[i],
        )
        for i in range(found.first[text], found.first[text + 1])
    ]


@settings(max_examples=300)
@given(st.lists(posts | any_text, max_size=4))
def test_words(texts):
    keycaps = {ord(stand_in): char for char, stand_in in KEYCAPS.items()}
    expected = [[word.text.translate(keycaps) for word in words_of(text)] for text in texts]
    assert scanned_words(texts) == expected


@pytest.mark.parametrize("name", OPTIONS)
@given(st.lists(posts | negated_posts | any_text, max_size=5))
def test_matches_and_counts(name, texts):
    matcher, oracles = pair(name)
    words = find_words(texts)
    layers = matcher.match(words)
    counts, totals = matcher.count(words.lengths(), layers)
    frame = ratings_frame()
    for d, (oracle, bound) in enumerate(zip(oracles, (0.5, 0.33), strict=True)):
        for i, text in enumerate(texts):
            expected = oracle.matches(text)
            assert scanned_matches(matcher, words, layers[d], i) == expected
            values = np.array([frame.iloc[:, d][m.term] * (-1) ** m.negated for m in expected])
            assert counts.matched[d, i] == len(values)
            assert counts.high[d, i] == sum(values >= bound)
            assert counts.low[d, i] == sum(values <= -bound)
            assert totals[d, i] == pytest.approx(values.sum())


@given(st.lists(posts | any_text, max_size=5))
def test_offsets_lie_in_order_within_the_text(texts):
    scanner = TextScanner(pair("negation")[0])
    for text, found in zip(texts, scanner(texts), strict=True):
        assert [found] == scanner([text])
        starts, ends = np.frombuffer(found[0], "<i4").reshape(-1, 2).T
        assert len(starts) == len(words_of(text))
        assert all((starts >= 0) & (starts < ends) & (ends <= len(text)))
        assert all(np.diff(starts) >= 0)


@pytest.mark.parametrize(
    "text", ["😀" * 5000, "a," * 5000, "각ﷺ㎯ᾯ" * 2000, "&nvlt;&#xAC01;" * 900]
)
def test_texts_that_outgrow_the_first_buffers(text):
    expected = [word.text for word in words_of(text)]
    assert scanned_words([text, "kind"]) == [expected, ["kind"]]
    assert len(TextScanner(pair("default")[0])([text])[0][0]) == 8 * len(expected)
