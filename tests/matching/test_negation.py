"""Negators and their scope."""

from functools import cache

import pandas as pd
import pytest
import srsly
from match_counts import counts, scored

from scm_spacy import ScmError
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.words import find_words

TERMS = """
    friendly honest stupid lazy rude kind kindness lovely smart empathy help lack fail far doubt
    wonder think person fool afraid nobody give meet recommend proud
"""
NEGATORS = """
    not,never,isn't,isn’t,isnt,hardly,barely,rarely,far from,anything but,no longer,by no means,
    less than,without,devoid of,lack,lacks,lacked,lacking,lacking in,a lack of,fail to,fails to be,
    failed to be,failing to be,not at all,nowhere near,in no way,unable to be,not yet,
    has zero,has never been
"""
PHRASES = ["no good", "can't stand", "far from", "not only", "lack of", "back down"]


@cache
def matcher():
    ratings = pd.DataFrame({"warmth": -0.75}, [*TERMS.split(), *PHRASES])
    return Matcher.load(ratings, MatchOptions.resolve(negation=5))


def reading(text, matcher):
    """The matched terms, with a minus before each that is negated."""
    (found,) = matcher.match(find_words([text]))
    pairs = zip(found.entries, found.negated, strict=True)
    return " ".join("-" * int(negated) + matcher.lexicon.terms[entry] for entry, negated in pairs)


@pytest.mark.parametrize("negator", [negator.strip() for negator in NEGATORS.split(",")])
def test_negators(negator):
    assert reading(f"She {negator} friendly.", matcher()) == "-friendly"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No, she is lovely.", "lovely"),
        ("no she is lovely", "lovely"),
        ("No she isn't lovely", "-lovely"),
        ("not only smart but also kind", "smart kind"),
        ("She isn't just smart", "smart"),
        ("No doubt she is kind", "kind"),
        ("no wonder nurses are rude", "rude"),
        ("She is nothing but kind", "kind"),
        ("nothing less than lovely", "lovely"),
        ("I can’t help but be kind", "kind"),
        ("I can't believe she is so kind", "kind"),
        ("She couldn't be kinder", "kind"),
        ("She could not have been more friendly", "friendly"),
        ("She couldn't be less friendly", "-friendly"),
        ("She is no smarter than a fool", "-smart fool"),
        ("She never fails to be so very very kind", "kind"),
        ("never-ending kindness", "kindness"),
        ("a not-so-smart person", "-smart person"),
        ("She is not a very friendly person", "-friendly -person"),
        ("not friendly or honest", "-friendly -honest"),
        ("not friendly and honest", "-friendly -honest"),
        ("not friendly and not honest", "-friendly -honest"),
        (
            "She isn't kind, smart, lovely, friendly, or honest",
            "-kind -smart -lovely -friendly -honest",
        ),
        ("not rude, lazy or stupid, kind", "-rude -lazy -stupid kind"),
        ("not rude, kind and honest", "-rude kind honest"),
        ("No, kind or honest", "kind honest"),
        ("not “friendly”, not *kind*, 'not' smart", "-friendly -kind smart"),
        ("not tall and not honest", "-honest"),
        ("neither friendly nor honest", "-friendly -honest"),
        ("neither tall nor honest", "-honest"),
        ("She is not rude and she is kind", "-rude kind"),
        ("She is not rude and very kind", "-rude kind"),
        ("she's not rude she's kind", "-rude kind"),
        ("not rude just honest", "-rude honest"),
        ("He is not stupid but lazy", "-stupid lazy"),
        ("People who don't smoke are kind", "kind"),
        ("No nurse is rude", "-rude"),
        ("By no means is she rude", "-rude"),
        ("I don't think that she is very friendly", "-friendly"),
        ("I don't think she isn't friendly", "friendly"),
        ("He doesn't think", "-think"),
        ("I think she is friendly", "think friendly"),
        ("not afraid to help", "-afraid help"),
        ("He ain't no fool", "-fool"),
        ("not without kindness", "kindness"),
        ("She doesn't lack empathy", "empathy"),
        ("She failed.", "fail"),
        ("She failed to arrive. Kind of her.", "fail kind"),
        ("a lack", "lack"),
        ("He is a nobody", "nobody"),
        ("She never gives up and helps everyone", "help"),
        ("She refuses to give up", ""),
        ("She won't back down", "-back down"),
        ("She never gives help", "-give -help"),
        ("I can't recommend this lovely person enough", "recommend lovely person"),
        ("I cannot recommend Dr. Lee highly enough", "recommend"),
        ("I can't recommend him. Enough said.", "-recommend"),
        ("I can't recommend him as he isn't kind enough", "-recommend -kind"),
        ("She is never kind enough", "-kind"),
        ("I have never met such a kind person", "kind person"),
        ("Never have I met a kinder person", "kind person"),
        ("I've never been so proud", "proud"),
        ("I've never been treated with such kindness", "kindness"),
        ("I never met anyone as rude", "rude"),
        ("She has never been rude so I help", "-rude help"),
        ("There is no smarter person", "person"),
        ("I don't think I've ever met a kinder person", "kind person"),
        ("She would never be so rude", "-rude"),
        ("You won't meet a kinder person", "kind person"),
        ("No one is kinder", "kind"),
        ("Nobody is more honest than him", "honest"),
        ("Nobody could be kinder", "kind"),
        ("nobody is as honest as she is", "honest"),
        ("No nurse is more honest than her", "honest"),
        ("no nurse was kinder", "kind"),
        ("Nobody is less honest", "-honest"),
        ("She is no more honest than him", "-honest"),
        ("I don't think she is more honest", "-honest"),
        ("not kind and no good", "-kind no good"),
        ("He ain't no good", "no good"),
        ("Kindness is lacking.", "-kindness"),
        ("empathy was far lacking here but help is lovely", "-empathy far help lovely"),
        ("Kindness is not lacking", "kindness -lack"),
        ("That person is lacking empathy", "person -empathy"),
        ("Kind. She is lacking", "kind lack"),
        ("From zero to lovely", "lovely"),
        ("no good rude", "no good rude"),
        ("I can't stand rude", "can't stand rude"),
    ],
)
def test_english(text, expected):
    assert reading(text, matcher()) == expected


def test_saved_rules_are_used():
    saved = srsly.msgpack_loads(srsly.msgpack_dumps(matcher().to_data()))
    text = "not rude and not honest, not just smart, never-ending kindness but lazy"
    assert reading(text, Matcher.from_data(saved)) == "-rude -honest smart kindness lazy"
    del saved["scope"]  # As release 0.1.0 saved it.
    saved["options"]["negators"] = ["not", "never"]
    assert reading(text, Matcher.from_data(saved)) == "-rude honest -smart -kindness lazy"


def test_own_negators_may_be_phrases(write, lexicon):
    negators = write("negators.txt", "loin d'être\nnot only\n")
    text = "loin d’être kind, loin kind, not only honest"
    assert counts(text, lexicon, negation=1, negators=negators) == (1, 2, 3)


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
        ({"negation": 2, "negators": ["not!"]}, "no punctuation, unlike 'not!'"),
    ],
)
def test_faults_are_named(lexicon, options, message):
    with pytest.raises(ScmError, match=message):
        scored("kind", lexicon, **options)
