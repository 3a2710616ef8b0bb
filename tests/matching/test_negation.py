"""Negators and their scope."""

import pytest
from match_counts import counts, scored

from scm_spacy import ScmError


@pytest.mark.parametrize(
    ("text", "high", "low"),
    [
        ("aren't kind", 0, 1),
        ("aren’t kind", 0, 1),
        ("are not kind", 0, 1),
        ("arent kind", 0, 1),
        ("Not today. Kind staff.", 1, 0),
        ("not rude but kind", 2, 0),
        ("not so very kind", 0, 1),
        ("not so very very kind", 1, 0),
        ("not kind or honest", 0, 2),
        ("not at all cold fish", 1, 0),
        ("never not kind", 1, 0),
        ("not a b never kind", 0, 1),
        ("not #kind", 1, 0),
        ("#NotKind", 0, 1),
        ("kind not", 1, 0),
    ],
)
def test_scope(lexicon, text, high, low):
    assert counts(text, lexicon, negation=3)[:2] == (high, low)


def test_it_is_off_by_default(lexicon_with):
    assert counts("never kind", lexicon_with({"never": -0.67})) == (1, 1, 2)


def test_a_negator_is_not_scored(lexicon_with):
    path = lexicon_with({"never": -0.67})
    assert counts("never rude", path, negation=3) == (1, 0, 1)
    assert scored("never rude", path, negation=3)[["words", "warmth_mean"]].tolist() == [2, 0.67]


def test_a_negator_in_a_phrase_flips_nothing(lexicon_with):
    assert counts("can't stand rude", lexicon_with({"can't stand": -1}), negation=3) == (0, 2, 2)


def test_own_negators_replace_the_list(write, lexicon):
    for negators in (["hardly"], write("negators.txt", "Hardly\n")):
        assert counts("hardly rude, not kind", lexicon, negation=1, negators=negators) == (2, 0, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"negation": -1}, "number of words"),
        ({"negation": True}, "number of words"),
        ({"negators": ["not"]}, "no effect without --negation"),
        ({"negation": 2, "negators": []}, "--negators is empty"),
        ({"negation": 2, "negators": ["far from"]}, "single word, unlike 'far from'"),
    ],
)
def test_faults_are_named(lexicon, options, message):
    with pytest.raises(ScmError, match=message):
        scored("kind", lexicon, **options)
