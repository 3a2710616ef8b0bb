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
from scm_spacy.polar.wordnet import PARTS, Synset, WordNet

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
    spellings = wordnet.spellings()
    capitalised = {word.lower() for word in spellings | lemmas if not word.islower()}
    words = {word for word in spellings if len(word) >= _FEWEST_LETTERS} | {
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


def common_senses(wordnet: WordNet, word: str) -> list[Synset]:
    """The senses in which a word is in lower case, in any part of speech, the commonest first."""
    ranked = sorted(
        (rank, -wordnet.tagged_senses(word, part), part, sense)
        for part in PARTS
        for rank, sense in enumerate(wordnet.senses(word, part))
    )
    return [sense for *_, sense in ranked if word in sense.words]


def linked_words(wordnet: WordNet, word: str, sense: Synset, *symbols: str) -> list[str]:
    """The words that pointers with these symbols lead to, from one sense of a word."""
    words: list[str] = []
    for synset, source, target in wordnet.follow(sense, *symbols):
        if source in ("", word):
            words += [target] if target else synset.words
    return words


def _groups_and_slurs(wordnet: WordNet, words: Collection[str]) -> set[str]:
    def with_hyponyms(sense: Synset) -> set[Synset]:
        return {sense}.union(*(with_hyponyms(kind) for kind, _, _ in wordnet.follow(sense, "~")))

    groups = set().union(*(with_hyponyms(common_senses(wordnet, word)[0]) for word in _GROUPS))
    return {
        word
        for word in words
        for rank, sense in enumerate(common_senses(wordnet, word))
        if (rank == 0 and sense in groups)
        or _SLUR.search(sense.definition)
        or "ethnic_slur" in linked_words(wordnet, word, sense, ";u")
    }


def _lemmas(forms: Collection[str], lemmas: Collection[str]) -> dict[str, str]:
    """The forms that scoring would match to one of `lemmas`, and to which."""
    lexicon = pd.DataFrame({"term": sorted(lemmas), "warmth": -1})
    with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
        found = scm_spacy.lookup(sorted(forms), lexicon=lexicon).dropna()
    return dict(zip(found["word"], found["term"], strict=True))
