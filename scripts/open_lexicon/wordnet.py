"""Read the senses of words from the database files of WordNet 3."""

from dataclasses import dataclass
from pathlib import Path

_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


@dataclass(frozen=True)
class Pointer:
    symbol: str
    synset: str
    #: Which word it leads from and to, counted from 1. Both are 0 where it joins whole synsets.
    source: int
    target: int


@dataclass(frozen=True, eq=False)
class Synset:
    words: tuple[str, ...]
    pointers: tuple[Pointer, ...]
    definition: str


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[str, Synset] = {}
        #: Each word's senses in which it is written in lower case, the commonest first.
        self.senses: dict[str, list[Synset]] = {}
        ranked: dict[str, list[tuple[int, int, str]]] = {}
        for letter, name in _FILES.items():
            for line in _lines(folder / f"data.{name}"):
                self.synsets[letter + line[:8]] = _synset(line)
            for line in _lines(folder / f"index.{name}"):
                word, _, count, *fields = line.split()
                tagged = int(fields[-int(count) - 1])
                for rank, offset in enumerate(fields[-int(count) :]):
                    ranked.setdefault(word, []).append((rank, -tagged, letter + offset))
        for word, keys in ranked.items():
            senses = [self.synsets[key] for *_, key in sorted(keys)]
            if common := [sense for sense in senses if word in sense.words]:
                self.senses[word] = common
        #: The words that are also, or only, written with a capital.
        self.capitalised = {
            word.lower()
            for synset in self.synsets.values()
            for word in synset.words
            if not word.islower()
        }

    def linked(self, word: str, sense: Synset, symbols: str) -> list[str]:
        """The words that pointers with these symbols lead to from one sense of a word."""
        words = []
        for pointer in sense.pointers:
            if pointer.symbol in symbols.split() and (
                not pointer.source or sense.words[pointer.source - 1] == word
            ):
                targets = self.synsets[pointer.synset].words
                words += [targets[pointer.target - 1]] if pointer.target else targets
        return words

    def kinds(self, sense: Synset) -> list[Synset]:
        """A sense, and all its hyponyms."""
        below = (self.synsets[link.synset] for link in sense.pointers if link.symbol == "~")
        return [sense, *(kind for hyponym in below for kind in self.kinds(hyponym))]


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line[0] != " "]


def _synset(line: str) -> Synset:
    data, _, gloss = line.partition(" | ")
    _, _, _, count, *fields = data.split()
    end = 2 * int(count, 16)
    links = fields[end + 1 : end + 1 + 4 * int(fields[end])]
    pointers = tuple(
        Pointer(symbol, letter.replace("s", "a") + offset, int(ends[:2], 16), int(ends[2:], 16))
        for symbol, offset, letter, ends in zip(*[iter(links)] * 4, strict=True)
    )
    words = tuple(word.partition("(")[0] for word in fields[:end:2])
    return Synset(words, pointers, gloss.partition('"')[0].strip(" ;:"))
