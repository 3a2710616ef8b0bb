"""Choose the words to add: those of two dictionaries, less what must not be scored."""

import re
import warnings
from collections.abc import Collection
from fnmatch import translate
from pathlib import Path

import pandas as pd
import wordfreq
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

import scm_spacy
from open_lexicon.wordnet import WordNet

# Shorter words are mostly abbreviations and names.
_FEWEST_LETTERS, _FEWEST_OUTSIDE_WORDNET = 4, 7
# WordNet marks a slur by a pointer to its kind of usage, or in its definition.
_SLUR = re.compile(
    r"ethnic slur|\b(offensive|derogatory|disparaging|pejorative)\b[^;]*\b(term|name|word)s? for"
)
# A word is an identity term if its commonest sense is one of these, or a kind of one.
_GROUPS = ("male_person", "female_person", "relative", "juvenile_person", "oldster")


def choose_words(wordnet: WordNet) -> list[str]:
    lemmas = {lemma for _, lemma in DefaultDictionaryFactory().get_dictionary("en").items()}
    in_use = lemmas.intersection(wordfreq.iter_wordlist("en", "large"))
    capitalised = wordnet.capitalised | {lemma.lower() for lemma in lemmas if not lemma.islower()}
    words = {word for word in wordnet.senses if len(word) >= _FEWEST_LETTERS} | {
        word
        for word in in_use
        if len(word) >= _FEWEST_OUTSIDE_WORDNET and word.removesuffix("s") not in capitalised
    }
    # A hyphenated term would also match with spaces, and hide the ratings of its words.
    words = {word for word in words - capitalised if re.fullmatch("[a-z]+", word)}
    words |= set(listed("ordinary_words"))

    entries = [*listed("identity_terms"), *listed("other_words")]
    patterns = re.compile("|".join(translate(entry) for entry in entries if "*" in entry))
    barred = {entry for entry in entries if "*" not in entry} | set(filter(patterns.match, words))
    barred |= _groups_and_slurs(wordnet, words)
    words -= barred
    # Scoring falls back to lemmas, so `disable` would give a value to `disabled`.
    return sorted(words - set(_lemmas(barred, words).values()) - set(_lemmas(words, barred)))


def listed(name: str) -> list[str]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


def _groups_and_slurs(wordnet: WordNet, words: Collection[str]) -> set[str]:
    groups = {kind for word in _GROUPS for kind in wordnet.kinds(wordnet.senses[word][0])}
    return {
        word
        for word in words
        for rank, sense in enumerate(wordnet.senses.get(word, ()))
        if (rank == 0 and sense in groups)
        or _SLUR.search(sense.definition)
        or "ethnic_slur" in wordnet.linked(word, sense, ";u")
    }


def _lemmas(forms: Collection[str], lemmas: Collection[str]) -> dict[str, str]:
    """The forms that scoring would match to one of `lemmas`, and to which."""
    lexicon = pd.DataFrame({"term": sorted(lemmas), "warmth": -1})
    with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
        found = scm_spacy.lookup(sorted(forms), lexicon=lexicon).dropna()
    return dict(zip(found["word"], found["term"], strict=True))
