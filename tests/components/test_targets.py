"""Which words of a Span are masked as the target's name."""

import pytest
import spacy
from spacy.tokens import Doc, Span

from scm_spacy.components.targets import name_in, passage_around
from scm_spacy.pretrained.passages import REACH

nlp = spacy.blank("en")


def parsed(phrase, keep=("pos", "deps")):
    """A Doc from `word/POS/dep/head` items, in which hyphens and `'s` are joined to their words."""
    words, pos, deps, heads = zip(*(item.split("/") for item in phrase.split()), strict=True)
    following = [*words[1:], "-"]
    spaces = [a != "-" and b not in ("-", "'s", ",") for a, b in zip(words, following, strict=True)]
    given = {"pos": list(pos)} if "pos" in keep else {}
    given |= {"deps": list(deps), "heads": list(map(int, heads))} if "deps" in keep else {}
    return Doc(nlp.vocab, list(words), spaces, **given)


LAZY = "The/DET/det/2 lazy/ADJ/amod/2 nurses/NOUN/ROOT/2"


@pytest.mark.parametrize("keep", [("pos", "deps"), ("pos",), ("deps",)])
@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        (LAZY, "nurses"),
        ("Lazy/ADJ/amod/1 nurses/NOUN/ROOT/1", "nurses"),
        ("those/DET/det/2 noble/ADJ/amod/2 people/NOUN/ROOT/2", "people"),
        ("lazy/ADJ/amod/2 Mexican/ADJ/amod/2 nurses/NOUN/ROOT/2", "Mexican nurses"),
        ("greedy/ADJ/amod/2 rich/ADJ/amod/2 people/NOUN/ROOT/2", "rich people"),
        ("brutal/ADJ/amod/2 police/NOUN/compound/2 officers/NOUN/ROOT/2", "police officers"),
        ("middle/ADJ/amod/1 eastern/ADJ/amod/2 men/NOUN/ROOT/2", "middle eastern men"),
        ("non/ADJ/amod/2 -/PUNCT/punct/2 Muslim/ADJ/amod/3 men/NOUN/ROOT/3", "non-Muslim men"),
        ("warm/ADJ/amod/2 -/PUNCT/punct/2 hearted/ADJ/amod/3 men/NOUN/ROOT/3", "men"),
        ("Smith/PROPN/poss/2 's/PART/case/0 aides/NOUN/ROOT/2", "aides"),
        ("gay/ADJ/amod/3 or/CCONJ/cc/0 trans/ADJ/conj/0 men/NOUN/ROOT/3", "gay or trans men"),
        ("lazy/ADJ/amod/3 or/CCONJ/cc/0 old/ADJ/conj/0 men/NOUN/ROOT/3", "old men"),
        ("the/DET/det/1 poor/ADJ/ROOT/1", "poor"),
    ],
)
def test_modifiers_stay_in_sight_unless_they_name_the_group(phrase, name, keep):
    doc = parsed(phrase, keep)
    assert name_in(doc[:]).text == name_in(Span(doc, 0, len(doc), "NP")).text == name


def test_a_clause_is_no_part_of_a_name_but_a_preposition_is():
    doc = parsed("nurses/NOUN/ROOT/0 ,/PUNCT/punct/0 who/PRON/nsubj/3 lied/VERB/relcl/0")
    assert name_in(doc[:]).text == "nurses"
    doc = parsed("people/NOUN/ROOT/0 of/ADP/prep/0 Peru/PROPN/pobj/1")
    assert name_in(doc[:]).text == "people of Peru"


def test_a_label_or_an_entity_says_what_the_name_is():
    doc = parsed(LAZY)
    assert name_in(Span(doc, 0, 3, "GROUP")).text == "lazy nurses"
    doc.ents = [Span(doc, 1, 3, "ORG")]
    assert name_in(doc[:]).text == "lazy nurses"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The single mothers", "single mothers"),
        ("Jo Smith's", "Jo Smith"),
        ("\n an elf \n", "elf"),
        ("#Smith", "Smith"),
        ("the", "the"),
    ],
)
def test_with_no_annotation_only_what_is_plainly_no_name_goes(text, name):
    assert name_in(nlp(text)[:]).text == name


def test_only_the_text_within_reach_is_taken():
    doc = nlp("It rained all day. " * 2000 + "Jo Smith lied, as Smith does. " + "It did. " * 2000)
    passage = passage_around(doc[10_000:10_002])
    assert 2 * REACH <= len(passage.text) < 2 * REACH + 30
    assert [passage.text[start:end] for start, end in passage.mentions] == ["Jo Smith", "Smith"]
    assert passage.focus == passage.mentions[0]
