"""Seeds: the words or sentences whose known values define the axes (section 3.1).

They come as lists of poles, a table of poles, labelled sentences, or any lexicon. The texts that a
projection is validated on are held in the same form.

The package bundles two sets of model-labelled seeds, and `polar-v1`, a table of coordinates.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import open_data_files, user_path
from scm_spacy.io.tables.base import Table, plain_name
from scm_spacy.io.tables.reading import WholeTable, open_table, read_whole
from scm_spacy.lexicon.bundled import DEFAULT_RATED, bundled_file, without_neutral_terms
from scm_spacy.lexicon.dimensions import dimension_order, poles_of, resolve_thresholds
from scm_spacy.lexicon.languages import Language, languages
from scm_spacy.lexicon.loading import OneLexicon, known_names, load_lexicon
from scm_spacy.lexicon.model import Lexicon, Source
from scm_spacy.polar.quadrants import PLANE

OneSeeds: TypeAlias = "OneLexicon | Mapping[str, Mapping[str, Sequence[str]]] | Seeds"
SeedsInput: TypeAlias = "OneSeeds | Sequence[OneSeeds]"

POLE_SIGNS = {"high": 1.0, "low": -1.0}
#: The labels of Fraser et al. (2022), and the parts of the names of our quadrants.
_LABELS = {"warm": ("warmth", 1.0), "cold": ("warmth", -1.0)}
_LABELS |= dict.fromkeys(("comp", "competent"), ("competence", 1.0))
_LABELS |= dict.fromkeys(("incomp", "incompetent"), ("competence", -1.0))
#: The columns of each kind of table: terms at poles, pairs of opposites, and labelled sentences.
_TERMS, _OPPOSITES = {"axis", "pole", "term"}, {"axis", "high", "low"}
_SENTENCES = {"sentence", "target"}
#: A row that has one of these is a table's header.
_HEADER_NAMES = ("axis", "sentence", "term", "word", "originalword")


class Seed(NamedTuple):
    text: str
    axis: str
    value: float
    fold: str = ""


@dataclass(frozen=True, eq=False)
class Seeds:
    name: str
    texts: tuple[str, ...]
    axes: tuple[str, ...]
    #: (texts, axes), from −1 to 1, and NaN where a text says nothing of an axis.
    values: Array
    #: The cross-validation fold that the file gives each text, or "".
    folds: tuple[str, ...]

    @classmethod
    def from_entries(cls, name: str, entries: Iterable[Seed]) -> Seeds:
        """A text that is listed twice on one axis has the mean of its values."""
        rows: dict[tuple[str, str], dict[str, list[float]]] = {}
        for text, axis, value, fold in entries:
            rows.setdefault((text, fold), {}).setdefault(axis, []).append(value)
        if not rows:
            raise ScmError(f"{name} lists no words.")
        axes = sorted(
            dict.fromkeys(axis for row in rows.values() for axis in row), key=dimension_order
        )
        values = [
            [sum(row[axis]) / len(row[axis]) if axis in row else np.nan for axis in axes]
            for row in rows.values()
        ]
        texts, folds = zip(*rows, strict=True)
        return cls(name, texts, tuple(axes), np.array(values), folds)

    @classmethod
    def from_poles(cls, poles: Mapping[str, Any], name: str = "the given poles") -> Seeds:
        entries: list[Seed] = []
        for axis, pair in poles.items():
            if not isinstance(pair, Mapping) or set(pair) != {"high", "low"}:
                raise ScmError(f'The seeds of {axis!r} must be {{"high": [...], "low": [...]}}.')
            high, low = (
                [texts] if isinstance(texts, str) else list(map(str, texts))
                for texts in (pair["high"], pair["low"])
            )
            if not high or not low:
                raise ScmError(f"A pole of {axis} is empty. Give it seeds.")
            both = set(high) & set(low)
            if both:
                raise ScmError(f"Both poles of {axis} list {listing(sorted(both))}.")
            entries += [Seed(text, axis, 1.0 if text in high else -1.0) for text in high + low]
        return cls.from_entries(name, entries)

    @classmethod
    def from_lexicon(cls, lexicon: Lexicon) -> Seeds:
        """Trust and sociability are facets of warmth, so beside it they get no axes."""
        lexicon = without_neutral_terms(lexicon)
        facets = ("trust", "sociability") if "warmth" in lexicon.dimensions else ()
        axes = tuple(name for name in lexicon.dimensions if name not in facets)
        values = np.stack([lexicon.column(name) for name in axes], axis=1)
        whole = cls(lexicon.name, lexicon.terms, axes, values, ("",) * len(lexicon))
        return whole.subset(~np.isnan(values).all(axis=1))

    @property
    def poles(self) -> Array:
        """(texts, axes): 1 for high and −1 for low, by the lexicons' thresholds; otherwise 0."""
        thresholds = resolve_thresholds(self.axes, None).values()
        return np.stack([*map(poles_of, self.values.T, thresholds)], axis=1)

    @property
    def are_ratings(self) -> bool:
        """Ratings are graded, while lists of poles are ±1 but for a few words of mixed sense."""
        return bool(np.mean(np.abs(self.values[~np.isnan(self.values)]) == 1) < 0.8)

    @property
    def are_bundled(self) -> bool:
        return self.name in (RATINGS, TRAITS)

    @property
    def are_open_ratings(self) -> bool:
        """Whether they are the lexicon of another language's folder."""
        return any(self.name == one.lexicon_name for one in languages().values())

    def entries(self) -> list[Seed]:
        rows, columns = np.nonzero(~np.isnan(self.values))
        return [
            Seed(self.texts[row], self.axes[column], self.values[row, column], self.folds[row])
            for row, column in zip(rows, columns, strict=True)
        ]

    def subset(self, kept: Array | Sequence[bool]) -> Seeds:
        rows = np.flatnonzero(kept)
        texts, folds = (tuple(items[row] for row in rows) for items in (self.texts, self.folds))
        return replace(self, texts=texts, values=self.values[rows], folds=folds)


def load_seeds(seeds: SeedsInput, *, scale: Any = None) -> Seeds:
    """Load seeds from what a user names. Several are pooled."""
    given: Any = seeds if isinstance(seeds, list | tuple) else [seeds]
    parts = [_load_one(one, scale) for one in given]
    if len(parts) == 1:
        return parts[0]
    name = "+".join(part.name for part in parts) or "An empty list of seeds"
    return Seeds.from_entries(name, (entry for part in parts for entry in part.entries()))


def _load_one(given: Any, scale: Any) -> Seeds:
    if isinstance(given, Seeds):
        return given
    if isinstance(given, Mapping):
        return Seeds.from_poles(given)
    if isinstance(given, str | os.PathLike) and not user_path(given).exists():
        if given == TRAITS:
            return Seeds.from_poles(trait_poles(), TRAITS)
        if given not in known_names():
            names = listing([TRAITS, *known_names()])
            raise ScmError(f"{given} is neither a file nor one of the names {names}.")
    for table in _tables(given):
        columns = set(map(plain_name, table.header))
        if any(needed <= columns for needed in (_TERMS, _OPPOSITES, _SENTENCES)):
            return Seeds.from_entries(Path(table.name).stem, _read_rows(read_whole(table)))
    return Seeds.from_lexicon(load_lexicon(given, scale=scale))


def _tables(given: Any) -> Iterator[Table]:
    """Folders and zips are left to `load_lexicon`, which knows the published ones."""
    if hasattr(given, "columns"):
        from scm_spacy.io.tables.frames import open_frame

        yield open_frame(given)
    elif isinstance(given, str | os.PathLike):
        path = user_path(given)
        if path.is_file() and path.suffix.lower() != ".zip":
            yield from (open_table(member, _HEADER_NAMES) for member in open_data_files(path))


def _read_rows(table: WholeTable) -> Iterator[Seed]:
    names = list(map(plain_name, table.header))
    for line, *cells in zip(table.lines, *table.columns, strict=True):
        row = dict(zip(names, cells, strict=True))
        try:
            for text, axis, value in _read_row(row):
                if not text or not axis.strip():
                    raise ScmError("a cell is empty. Fill it, or remove the row.")
                axis_name = re.sub(r"\s+", "_", axis.strip().lower())
                yield Seed(text, axis_name, value, row.get("fold", ""))
        except ScmError as error:
            raise ScmError(f"{table.name}, line {line}: {error}") from None


def _read_row(row: dict[str, str]) -> list[tuple[str, str, float]]:
    """The text, axis and value of each seed in a row."""
    if row.keys() >= _TERMS:
        if row["pole"].lower() not in POLE_SIGNS:
            raise ScmError(f"the pole {row['pole']!r} must be high or low.")
        return [(row["term"], row["axis"], POLE_SIGNS[row["pole"].lower()])]
    if row.keys() >= _OPPOSITES:
        return [(row[pole], row["axis"], sign) for pole, sign in POLE_SIGNS.items() if row[pole]]
    labels = row["target"].lower().replace("-", "_").split("_")
    if not set(labels) <= set(_LABELS):
        raise ScmError(f"the target {row['target']!r} must be one or two of {listing(_LABELS)}.")
    return [(row["sentence"], *_LABELS[label]) for label in labels]


TABLE = "polar-v1"
#: The names of the bundled seeds: thousands of rated words, and adjectives at the four poles.
RATINGS, TRAITS = DEFAULT_RATED, "traits"


@cache
def projected_words(language: Language | None = None) -> Lexicon:
    """The bundled table, whose values are each word's coordinates.

    Outside English, they are the word's own ratings.
    """
    if language:
        rated = language.lexicon
        values = np.stack([rated.column(axis) for axis in PLANE], axis=1)
        return replace(rated, dimensions=PLANE, values=values)
    header, *rows = (line.split("\t") for line in _lines(f"{TABLE}.tsv"))
    terms, *columns = zip(*rows, strict=True)
    credit = f"{TABLE}, scm_spacy: words projected from model-labelled seeds."
    source = Source(f"{TABLE}.tsv", "projected words", "-1 to 1", credit)
    return Lexicon(TABLE, terms, tuple(header[1:]), np.array(columns, float).T, (source,))


def trait_poles() -> dict[str, dict[str, list[str]]]:
    """The seeds `traits`, as `{axis: {"high": words, "low": words}}`."""
    poles: dict[str, dict[str, list[str]]] = {}
    for line in _lines("polar-traits.txt"):
        axis, pole, *words = line.replace(":", "").split()
        poles.setdefault(axis, {}).setdefault(pole, []).extend(words)
    return poles


def _lines(name: str) -> list[str]:
    lines = bundled_file(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
