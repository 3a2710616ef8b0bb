"""Print the commonest Spanish, French or Italian words in their dictionary forms, to be rated.

    PYTHONPATH=scripts python -m open_lexicon.candidates es --hunspell /usr/share/hunspell

Frequencies are from wordfreq 3.1, and lemmas from simplemma 2.0. A lemma table has one lemma for a
form, so it loses `honrado` to `honrar`. A dictionary therefore says which forms are words of their
own: Debian's hunspell-es 7.5 or hunspell-fr-classical 7.0, or Morph-it! as spacy-lookups-data 1.0.5
has it. The list errs on the side of too many words, because a rater can mark those that are none.
"""

import argparse
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path

import wordfreq
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

_SIZES = {"es": 15_000, "fr": 11_000, "it": 11_000}
_WORD = re.compile(r"(?=.*[aeiouyàáâèéêìíîïòóôùúû])[a-zàáâçèéêëìíîïñòóôùúûüœ]{3,}")
_INFINITIVE = {"es": ("ar", "er", "ir", "ír"), "fr": ("er", "ir", "re"), "it": ("re",)}
# The endings of a masculine singular, and those of its other forms.
_AGREEMENT = {
    "es": {"o": ("a", "os", "as")},
    "fr": {"": ("e", "s", "es")},
    "it": {"o": ("a", "i", "e")},
}
# A rare lemma must not rise on a form that is another word, as `mesar` would on `mesa`.
_MOST_TIMES_OWN_FREQUENCY = 25
# The part of a form's frequency that goes to a word if the form is also a verb's.
_SHARE_BESIDE_VERB = 0.4
# A word is taken for English if it is this many times commoner there.
_ENGLISH_RATIO = 25


def choose_words(language: str, hunspell: Path) -> list[str]:
    """The words of a language, the commonest first."""
    frequency = wordfreq.get_frequency_dict(language, "large")
    english = wordfreq.get_frequency_dict("en", "large")
    table = DefaultDictionaryFactory().get_dictionary(language)
    lemmas = {form: table[form] for form in frequency if form in table}
    entries = set(_dictionary(language, hunspell, lemmas))
    # Names and foreign words are in the lemma table too, but they seldom inflect.
    inflecting = {lemma for form, lemma in lemmas.items() if form != lemma}
    adverbs = {lemma for lemma in lemmas.values() if lemma.endswith(("mente", "ment"))}
    words = entries | inflecting | adverbs
    if language == "it":
        # simplemma lacks nouns like `città`, and this copy of Morph-it! garbles their accents.
        words |= {form for form in frequency if form.endswith(("tà", "tù", "ffè"))}

    totals: dict[str, float] = defaultdict(float)
    for form, lemma in lemmas.items():
        totals[lemma] += frequency[form]
    scores = {
        word: _score(word, language, frequency, lemmas, totals)
        for word in words & frequency.keys()
        if _WORD.fullmatch(word) and english.get(word, 0) < _ENGLISH_RATIO * frequency[word]
    }
    return sorted(scores, key=lambda word: (-scores[word], word))


def _score(
    word: str,
    language: str,
    frequency: Mapping[str, float],
    lemmas: Mapping[str, str],
    totals: Mapping[str, float],
) -> float:
    """The frequency of all a word's forms, with those that the lemma table gives to others."""
    lemma = lemmas.get(word, word)
    forms = {word} | {
        word.removesuffix(ending) + other
        for ending, others in _AGREEMENT[language].items()
        for other in others
        if word.endswith(ending) and lemmas.get(word.removesuffix(ending) + other) == lemma
    }
    lost = sum(frequency[form] for form in sorted(forms) if lemmas.get(form) != word)
    if lemma != word and lemma.endswith(_INFINITIVE[language]):
        lost *= _SHARE_BESIDE_VERB
    total = totals.get(word, 0) + lost
    # The French table keeps a participle apart from its verb, although most uses are the verb's.
    if language == "fr" and lemma == word and word.endswith("é") and f"{word[:-1]}er" in totals:
        total *= _SHARE_BESIDE_VERB
    return min(total, _MOST_TIMES_OWN_FREQUENCY * frequency[word])


def _dictionary(language: str, hunspell: Path, lemmas: Mapping[str, str]) -> Iterator[str]:
    """A dictionary's nouns, adjectives, verbs and adverbs."""
    if language == "it":
        for part in ("noun", "adj", "verb", "adv"):
            file = resources.files("spacy_lookups_data") / f"data/it_lemma_lookup_{part}.json.gz"
            yield from json.loads(gzip.decompress(file.read_bytes())).values()
        return
    name = {"es": "es_ES.dic", "fr": "fr.dic"}[language]
    for line in (hunspell / name).read_text(encoding="utf-8").splitlines()[1:]:
        word, _, flags = line.split()[0].partition("/")
        if language == "es":
            # An entry without flags is invariable, or an irregular form of a verb.
            lemma = lemmas.get(word, word)
            is_lemma = bool(flags) or lemma == word or not lemma.endswith(_INFINITIVE[language])
        else:
            is_lemma = bool(re.search(r"po:(nom|adj|adv|infi)\b|po:v\d\S*$", line))
            is_lemma &= "st:" not in line and "po:mg" not in line
        if is_lemma:
            yield word


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("language", choices=_SIZES)
    parser.add_argument("--size", type=int, help="how many words; by default 15,000 or 11,000")
    parser.add_argument("--hunspell", type=Path, default=Path("/usr/share/hunspell"))
    arguments = parser.parse_args()
    words = choose_words(arguments.language, arguments.hunspell)
    print("\n".join(words[: arguments.size or _SIZES[arguments.language]]))


if __name__ == "__main__":
    main()
