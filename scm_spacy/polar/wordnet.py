"""Senses, antonyms and synonyms, from the database files of WordNet.

They are read here because NLTK's reader (3.10) fails on Debian's `wordnet-base`, which has no file
`lexnames`, and the library `wn` needs a download of its own.
"""

import os
import zipfile
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.matching.languages import english_inflections

HOW_TO_GET_WORDNET = (
    "Run `sudo apt install wordnet-base`, or `pip install nltk` and then `python -m "
    "nltk.downloader wordnet`; or get the database from https://wordnet.princeton.edu and give "
    "its folder with --wordnet."
)
_USUAL_PLACES = (
    "/usr/share/wordnet",
    "~/nltk_data/corpora/wordnet",
    "~/nltk_data/corpora/wordnet.zip",
    "~/AppData/Roaming/nltk_data/corpora/wordnet.zip",
)
#: The parts of speech and their files. Adjectives come first, since they name traits.
PARTS = {"a": "adj", "n": "noun", "v": "verb", "r": "adv"}
_ANTONYM, _SIMILAR = "!", "&"

Folder = Path | zipfile.Path


class Synset(NamedTuple):
    #: As WordNet writes them, with capitals, and `_` for a space.
    words: tuple[str, ...]
    definition: str
    #: An adjective that stands beside a head adjective, and shares its antonyms.
    satellite: bool
    #: Each pointer's symbol, synset offset, part of speech, and the numbers of its words in hex.
    pointers: tuple[tuple[str, ...], ...]


class WordNet:
    def __init__(self, folder: Folder) -> None:
        self.name = str(folder)
        self._index, self._data = (
            {part: _records(folder / f"{kind}.{name}") for part, name in PARTS.items()}
            for kind in ("index", "data")
        )

    def spellings(self) -> set[str]:
        """Every word, as its synsets write it."""
        synsets = (self._synset(offset, part) for part in PARTS for offset in self._data[part])
        return {word for synset in synsets for word in synset.words}

    def senses(self, word: str, part: str) -> list[Synset]:
        """The senses of a word in one part of speech, the commonest first."""
        fields = self._index[part].get(_key(word), "").split()
        offsets = fields[-int(fields[1]) :] if fields else []
        return [self._synset(offset, part) for offset in offsets]

    def tagged_senses(self, word: str, part: str) -> int:
        """How many of those senses were seen in WordNet's tagged corpus."""
        fields = self._index[part].get(_key(word), "").split()
        return int(fields[-int(fields[1]) - 1]) if fields else 0

    def follow(self, synset: Synset, *symbols: str) -> Iterator[tuple[Synset, str, str]]:
        """For each pointer with one of `symbols`: its synset, and the words it leads from and to.

        Both words are empty where a pointer joins whole synsets.
        """
        for symbol, offset, part, numbers in synset.pointers:
            if symbol in symbols:
                other = self._synset(offset, part)
                source, target = int(numbers[:2], 16), int(numbers[2:], 16)
                yield other, ("", *synset.words)[source], ("", *other.words)[target]

    def is_adjective(self, word: str) -> bool:
        return _key(word) in self._index["a"]

    def antonyms(self, word: str) -> list[str]:
        """A word's own antonyms, then those of its synonyms, each from the commonest sense down.

        Of a word that can be an adjective, only the adjective's are given.
        """
        forms, parts = ([word], "a") if self.is_adjective(word) else (_with_lemma(word), PARTS)
        pairs = sorted(self._antonym_pairs(forms, parts), key=lambda pair: pair[0] not in forms)
        return list(dict.fromkeys(antonym for _, antonym in pairs if antonym != word))

    def are_antonyms(self, word: str, other: str) -> bool:
        """The test of section 5.1: by lemma, through synonyms, and in any part of speech.

        It is tried both ways, since WordNet leads from `dumb` to `smart`, but not back.
        """
        return word != other and any(
            not set(_with_lemma(antonym)).isdisjoint(_with_lemma(second))
            for first, second in ((word, other), (other, word))
            for _, antonym in self._antonym_pairs(_with_lemma(first), PARTS)
        )

    def synonyms(self, word: str, senses: int) -> list[tuple[str, str]]:
        """Pairs of `Synonym` or `SimilarTo` and a word, from the word's commonest `senses`.

        They are those of its first part of speech among adjective, noun, verb and adverb.
        """
        by_part = (self.senses(form, part) for form, part in product(_with_lemma(word), PARTS))
        pairs = []
        for synset in next(filter(None, by_part), [])[:senses]:
            pairs += [("Synonym", _plain(other)) for other in synset.words]
            for similar, _, _ in self.follow(synset, _SIMILAR):
                pairs += [("SimilarTo", _plain(other)) for other in similar.words]
        return [pair for pair in pairs if pair[1] != word]

    def _antonym_pairs(self, forms: list[str], parts: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each word of the forms' senses, or of their head adjectives, with its antonym."""
        for form, part in product(forms, parts):
            for synset in self.senses(form, part):
                similar = self.follow(synset, _SIMILAR) if synset.satellite else ()
                for own in (synset, *(head for head, _, _ in similar if not head.satellite)):
                    for _, word, antonym in self.follow(own, _ANTONYM):
                        yield _plain(word), _plain(antonym)

    def _synset(self, offset: str, part: str) -> Synset:
        try:
            data, _, gloss = self._data[part.replace("s", "a")][offset].partition(" | ")
            _, kind, size, *fields = data.split()
        except (KeyError, ValueError):
            raise ScmError(f"The WordNet in {self.name} is damaged. {HOW_TO_GET_WORDNET}") from None
        end = 2 * int(size, 16)
        # An adjective may be followed by a marker of its position, as in `glum(p)`.
        words = tuple(word.partition("(")[0] for word in fields[:end:2])
        starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
        pointers = tuple(tuple(fields[start : start + 4]) for start in starts)
        return Synset(words, gloss.partition('"')[0].strip(" ;:"), kind == "s", pointers)


def find_wordnet(path: PathInput | None = None) -> WordNet | None:
    """WordNet from `path`, `$WNSEARCHDIR` or a usual place. None if it is not installed."""
    named = path or os.environ.get("WNSEARCHDIR")
    if not named:
        return next(filter(None, (_open(user_path(place)) for place in _USUAL_PLACES)), None)
    wordnet = _open(user_path(named).absolute())
    if wordnet is None:
        raise ScmError(
            f"{named} does not hold WordNet's files, such as data.adj and index.adj. "
            + HOW_TO_GET_WORDNET
        )
    return wordnet


def _open(path: Path) -> WordNet | None:
    root: Folder = zipfile.Path(path) if zipfile.is_zipfile(path) else path
    names = [f"{kind}.{name}" for kind in ("index", "data") for name in PARTS.values()]
    for folder in (root, root / "dict", root / "wordnet"):
        if all((folder / name).is_file() for name in names):
            return _read_once(folder)
    return None


def _records(file: Folder) -> dict[str, str]:
    """The rest of each line, by its first field. The lines of the licence start with a space."""
    lines = file.read_bytes().decode(errors="replace").splitlines()
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines if line[:1].strip()}


def _key(word: str) -> str:
    return word.lower().replace(" ", "_")


def _plain(word: str) -> str:
    return word.lower().replace("_", " ")


def _with_lemma(word: str) -> list[str]:
    return list(dict.fromkeys([word, _lemmas().get(word, word)]))


_read_once = cache(WordNet)
_lemmas = cache(english_inflections)
