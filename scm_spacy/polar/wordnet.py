"""Antonyms and synonyms from the database files of WordNet.

NLTK's reader needs a file that Debian's package lacks, and `wn` needs a download of its own.
"""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.matching.lemmas import english_inflections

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
# Adjectives come first, since they name traits.
_PARTS = {"a": "adj", "n": "noun", "v": "verb", "r": "adv"}
_ANTONYM, _SIMILAR = "!", "&"

Folder = Path | zipfile.Path


@dataclass(frozen=True)
class _Synset:
    words: list[str]
    #: An adjective that stands beside a head adjective, and shares its antonyms.
    satellite: bool
    #: Each pointer's symbol, synset, part of speech, and the numbers of its two words in hex.
    pointers: list[list[str]]


class WordNet:
    def __init__(self, folder: Folder) -> None:
        self.name = str(folder)
        self._index, self._data = (
            {part: _records(folder / f"{kind}.{name}") for part, name in _PARTS.items()}
            for kind in ("index", "data")
        )

    def is_adjective(self, word: str) -> bool:
        return _key(word) in self._index["a"]

    def antonyms(self, word: str) -> list[str]:
        """A word's own antonyms, then those of its synonyms, each from the commonest sense down.

        Of a word that can be an adjective, only the adjective's are given.
        """
        forms, parts = ([word], "a") if self.is_adjective(word) else (_forms(word), _PARTS)
        found = sorted(self._antonyms(forms, parts), key=lambda pair: pair[0] not in forms)
        return list(dict.fromkeys(antonym for _, antonym in found if antonym != word))

    def are_antonyms(self, word: str, other: str) -> bool:
        """The test of section 5.1: by lemma, through synonyms, and in any part of speech.

        It is tried both ways, since WordNet leads from `dumb` to `smart`, but not back.
        """
        return word != other and any(
            not set(_forms(antonym)).isdisjoint(_forms(second))
            for first, second in ((word, other), (other, word))
            for _, antonym in self._antonyms(_forms(first), _PARTS)
        )

    def synonyms(self, word: str, senses: int) -> list[tuple[str, str]]:
        """Pairs of `Synonym` or `SimilarTo` and a word, from the word's commonest senses.

        They are those of its first part of speech among adjective, noun, verb and adverb.
        """
        entries = (
            (part, self._index[part].get(_key(form), "").split())
            for form, part in product(_forms(word), _PARTS)
        )
        part, entry = next((pair for pair in entries if pair[1]), ("", []))
        found = []
        for offset in entry[-int(entry[1]) :][:senses] if entry else ():
            synset = self._synset(offset, part)
            found += [("Synonym", other) for other in synset.words]
            for symbol, place, kind, _ in synset.pointers:
                if symbol == _SIMILAR:
                    found += [("SimilarTo", other) for other in self._synset(place, kind).words]
        return [pair for pair in found if pair[1] != word]

    def _antonyms(self, forms: list[str], parts: Iterable[str]) -> Iterator[tuple[str, str]]:
        for form, part in product(forms, parts):
            if entry := self._index[part].get(_key(form), "").split():
                for offset in entry[-int(entry[1]) :]:
                    yield from self._opposites(self._synset(offset, part))

    def _opposites(self, synset: _Synset) -> Iterator[tuple[str, str]]:
        """Pairs of a word, of this synset or its head, and its antonym."""
        for symbol, offset, part, ends in synset.pointers:
            if symbol == _ANTONYM:
                source, target = (int(number, 16) - 1 for number in (ends[:2], ends[2:]))
                yield synset.words[source], self._synset(offset, part).words[target]
            elif symbol == _SIMILAR and synset.satellite:
                head = self._synset(offset, part)
                yield from () if head.satellite else self._opposites(head)

    def _synset(self, offset: str, part: str) -> _Synset:
        try:
            _, kind, size, *fields = self._data[part.replace("s", "a")][offset].split()
        except (KeyError, ValueError):
            raise ScmError(f"The WordNet in {self.name} is damaged. {HOW_TO_GET_WORDNET}") from None
        end = 2 * int(size, 16)
        words = [re.sub(r"\(\w+\)$", "", word).replace("_", " ").lower() for word in fields[:end:2]]
        starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
        return _Synset(words, kind == "s", [fields[start : start + 4] for start in starts])


def find_wordnet(path: PathInput | None = None) -> WordNet | None:
    """WordNet from `path`, `$WNSEARCHDIR` or a usual place. None if it is not installed."""
    if named := path or os.environ.get("WNSEARCHDIR"):
        if (wordnet := _open(user_path(named).absolute())) is None:
            raise ScmError(
                f"{named} does not hold WordNet's files, such as data.adj and index.adj. "
                + HOW_TO_GET_WORDNET
            )
        return wordnet
    return next(filter(None, (_open(user_path(place)) for place in _USUAL_PLACES)), None)


def _open(path: Path) -> WordNet | None:
    root: Folder = zipfile.Path(path) if zipfile.is_zipfile(path) else path
    names = [f"{kind}.{name}" for kind in ("index", "data") for name in _PARTS.values()]
    for folder in (root, root / "dict", root / "wordnet"):
        if all((folder / name).is_file() for name in names):
            return _read(folder)
    return None


def _records(file: Folder) -> dict[str, str]:
    """The rest of each line, by its first field. The lines of the licence start with a space."""
    lines = file.read_bytes().decode(errors="replace").splitlines()
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines if line[:1].strip()}


def _key(word: str) -> str:
    return word.lower().replace(" ", "_")


def _forms(word: str) -> list[str]:
    return list(dict.fromkeys([word, _lemmas().get(word, word)]))


_read = cache(WordNet)
_lemmas = cache(english_inflections)
