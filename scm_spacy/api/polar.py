"""Place words or sentences: `scm polar words`.

`scm polar groups` and `scm polar counter`: study groups, and write the results.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.corpus.workspace import output_folder
from scm_spacy.embeddings.sources import EmbeddingsInput, Remembered, load_embeddings
from scm_spacy.embeddings.vectors import HOW_TO_GET, known
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import check_folder, new_record, recorded, refuse_to_replace
from scm_spacy.io.tables.frames import csv_output, write_csv
from scm_spacy.keywords import takes
from scm_spacy.lexicon.dimensions import ScaleInput
from scm_spacy.lexicon.formats.tables import check_extension_output, write_with_origins
from scm_spacy.lexicon.loading import LexiconInput, load_lexicon
from scm_spacy.matching.matcher import WordList
from scm_spacy.polar.extension import (
    _EMBEDDINGS,
    Extension,
    _extend,
    _new_words,
)
from scm_spacy.polar.groups.pairs import PairsInput
from scm_spacy.polar.groups.study import TABLES, GroupSettings, GroupStudy
from scm_spacy.polar.projection.bundled import projected_words
from scm_spacy.polar.projection.projector import (
    default_seeds,
    language_of,
    load_projector,
    names_table,
)
from scm_spacy.polar.projection.seeds import SeedsInput, load_seeds
from scm_spacy.polar.projection.validation import (
    _are_seeds,
    _records,
    _rounds,
)
from scm_spacy.polar.quadrants import PLANE, quadrant


@recorded("polar words")
def polar_words(
    words: str | Iterable[str],
    *,
    embeddings: EmbeddingsInput | None = None,
    seeds: SeedsInput | None = None,
    method: str | None = None,
    negation: int | None = None,
    negators: WordList | None = None,
) -> pd.DataFrame:
    """A row for each word, phrase or sentence: its place on each axis, and its quadrant.

    One with no place keeps its row, with missing values, and is named in a warning.
    """
    asked = [words] if isinstance(words, str) else list(words)
    if not asked or not all(isinstance(word, str) for word in asked):
        raise ScmError("Give the words to place, each as a string.")
    projector = load_projector(embeddings, seeds, method, negation=negation, negators=negators)
    places, about = projector.project(asked), projector.describe()
    if missing := [word for word, found in zip(asked, known(places), strict=True) if not found]:
        warn(f"No place in {about['embeddings']}: {listing(missing, len(missing))}.")
    table = pd.DataFrame(places, columns=list(projector.axes))
    table.insert(0, "word", asked)
    if set(PLANE) <= set(projector.axes):
        table["quadrant"] = [
            quadrant(warmth, competence, projector.neutral)
            for warmth, competence in table[list(PLANE)].to_numpy()
        ]
    table.attrs["projection"] = about
    return table


@recorded("polar validate")
def polar_validate(
    lexicon: SeedsInput,
    *,
    embeddings: EmbeddingsInput | None = None,
    seeds: SeedsInput | None = None,
    method: str | None = None,
    negation: int | None = None,
    negators: WordList | None = None,
    scale: ScaleInput | None = None,
    hold_out: bool = False,
) -> pd.DataFrame:
    """A row for each axis that `lexicon` rates, and one for quadrants if its texts have them.

    Texts that are seeds are left out of the test. With `hold_out` they stay, and are taken out of
    the seeds instead, a fold at a time. Seeds with folds are always used fold by fold.
    """
    test = load_seeds(lexicon, scale=scale)
    if embeddings is None or names_table(embeddings):
        if hold_out:
            raise ScmError(f"--hold-out refits the axes, so it needs --embeddings. {HOW_TO_GET}")
        projector = load_projector(None, seeds, method, negation=negation, negators=negators)
        chosen = load_seeds(projector.seeds)
        rounds = iter([(projector, np.arange(len(test.texts)))])
    else:
        loaded = Remembered(load_embeddings(embeddings))
        if seeds is None:
            seeds = default_seeds(loaded, method, language_of(loaded))
        chosen = load_seeds(seeds)
        rounds = (
            (load_projector(loaded, part, method, negation=negation, negators=negators), rows)
            for part, rows in _rounds(chosen, test, hold_out)
        )
    if not (shared := [axis for axis in test.axes if axis in chosen.axes]):
        raise ScmError(
            f"{test.name} rates {listing(test.axes)}, but the axes are {listing(chosen.axes)}."
        )
    places = np.full((len(test.texts), len(chosen.axes)), np.nan)
    for projector, rows in rounds:
        places[rows] = projector.project([test.texts[row] for row in rows])
    is_seed = _are_seeds(chosen, test) & (not hold_out)
    table = pd.DataFrame(_records(test, shared, places, projector, is_seed))
    table.attrs["projection"] = projector.describe()
    table.attrs["settings"] = {"lexicon": test.name, "scale": scale, "hold_out": hold_out}
    return table


_COMMAND = "polar groups"
_FILES = [*(f"{name}.csv" for name in TABLES), "groups.png", "groups.svg", "groups.pdf"]


@takes(GroupSettings)
def polar_groups(
    pairs: PairsInput, *, table: str = "groups", output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Place groups by the words given for them.

    `table` is groups, words, clusters, agreement, pairs, means or strategies. With `output`, that
    folder gets them all, the plot and `run.json`. The record is also in `.attrs["record"]`.
    """
    if table not in TABLES:
        raise ScmError(f"--table is {table!r}. Give one of {listing(TABLES)}.")
    read = _inputs(pairs, options)
    folder = None if output is None else check_folder(output, _COMMAND, _FILES, read)
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        if lack := study.lack(TABLES[table]):
            raise ScmError(f"The table {table!r} {lack}")
        study.warn_of_gaps()
        names = [table]
        if folder:
            names = [name for name, needs in TABLES.items() if not study.lack(needs)]
            if not study.lack(("anti",)) and (lack := study.lack(("wordnet",))):
                warn(f"The anti-stereotypes were not classified. That {lack}")
        tables = {name: getattr(study, name) for name in names}
    record = new_record(_COMMAND, warnings, **study.describe())
    record["agreement"] = None if study.lack(("surveys",)) else _agreeing(study)
    if folder:
        _write_folder(tables, record, folder)
    result: pd.DataFrame = tables[table]
    result.attrs["record"] = record
    return result


@takes(GroupSettings)
def polar_counter(
    pairs: PairsInput, *, output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Suggest a counter-stereotype for each group, for a person to judge.

    The options are those of `polar_groups`. `output` is a CSV file to write.
    """
    write = csv_output(output, _inputs(pairs, options))
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        table = study.counter
        study.warn_of_gaps()
    write(_flat(table))
    table.attrs["record"] = new_record("polar counter", warnings, **study.describe())
    return table


def _agreeing(study: GroupStudy) -> dict[str, int]:
    return {name: int(study.agreement[name].iloc[0]) for name in ("agree", "groups")}


def _inputs(pairs: PairsInput, options: dict[str, Any]) -> list[object]:
    return [pairs, *map(options.get, ("seeds", "demographic"))]


def _write_folder(tables: dict[str, pd.DataFrame], record: dict[str, Any], folder: Path) -> None:
    from scm_spacy.report.figures.plane import draw_groups
    from scm_spacy.report.style import save_figure

    with output_folder(folder, _COMMAND, _FILES) as space:
        for name, table in tables.items():
            write_csv(_flat(table), space.drafts / f"{name}.csv")
        if tables["groups"]["used"].any():
            save_figure(draw_groups(tables["groups"]), space.drafts / "groups")
        space.add_record(record)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A cell of CSV holds a list as one text."""
    lists = [name for name, cells in table.items() if any(isinstance(c, list) for c in cells)]
    return table.assign(**{str(name): table[name].map("; ".join) for name in lists})


def extend_lexicon(
    lexicon: LexiconInput | None = None,
    *,
    words: PathInput | Iterable[str] | None = None,
    embeddings: EmbeddingsInput | None = None,
    scale: ScaleInput | None = None,
    lemmas: bool = True,
    output: PathInput | None = None,
) -> Extension:
    """Add `words`, or those in a file, to a lexicon, with values predicted from its ratings.

    The default words are those of `open-v1`, and the default embeddings are `en_core_web_lg`.
    Only ratings are learned from, and earlier predictions are dropped. With `lemmas`, an English
    inflection of a rated word takes that word's ratings, as it does in scoring. `output` is a
    .tsv, .csv or .parquet file to write, in which each term is marked as rated or predicted.
    """
    path = None if output is None else user_path(output)
    refuse_to_replace([path] if path else [], lexicon, words, embeddings)
    with logged_warnings() as warnings:
        rated = load_lexicon(lexicon, scale=scale).rated()
        if not len(rated):
            raise ScmError(f"{rated.name} has only predictions. Give the lexicon of ratings.")
        if rated.is_dictionary:
            raise ScmError(
                f"{rated.name} is a dictionary of categories, so it has no ratings to learn from. "
                "Give a lexicon that rates words."
            )
        if path:
            check_extension_output(path, rated)
        new = _new_words(projected_words().terms if words is None else words, rated)
        source = load_embeddings(_EMBEDDINGS if embeddings is None else embeddings)
        extension = _extend(rated, new, source, lemmas)
    if path:
        write_with_origins(extension.lexicon, path)
    settings = {
        "words": words if isinstance(words, str | os.PathLike) else None,
        "embeddings": source.name,
        "scale": scale,
        "lemmas": lemmas,
    }
    record = new_record("lexicon extend", warnings, lexicon=rated.describe(), settings=settings)
    return replace(extension, record=record)
