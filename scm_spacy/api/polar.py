"""Projection onto warmth and competence in an embedding space, and what is built on it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from scm_spacy.corpus.workspace import output_folder
from scm_spacy.embeddings import sources
from scm_spacy.embeddings.sources import Embeddings, EmbeddingsInput
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import check_folder, new_record, recorded, refuse_to_replace
from scm_spacy.io.tables.frames import csv_output, write_csv
from scm_spacy.keywords import takes
from scm_spacy.lexicon.dimensions import ScaleInput
from scm_spacy.lexicon.formats.tables import check_extension_output, write_with_origins
from scm_spacy.lexicon.loading import LexiconInput, load_lexicon
from scm_spacy.lexicon.model import ENGLISH
from scm_spacy.matching.matcher import WordList
from scm_spacy.polar.groups.pairs import PairsInput
from scm_spacy.polar.groups.study import TABLES, GroupSettings, GroupStudy
from scm_spacy.polar.projection import projector as projection
from scm_spacy.polar.projection.projector import Projector
from scm_spacy.polar.projection.seeds import SeedsInput, load_seeds
from scm_spacy.polar.quadrants import PLANE, quadrant
from scm_spacy.report.figures import figure_files

if TYPE_CHECKING:
    from scm_spacy.polar.extension import Extension

_GROUP_FILES = [*(f"{name}.csv" for name in TABLES), *figure_files("groups")]


def load_embeddings(embeddings: EmbeddingsInput) -> Embeddings:
    """Load word vectors or a sentence encoder, so that several calls can share them.

    Args:
        embeddings: A spaCy pipeline with vectors, or a sentence encoder, by name or folder; or a
            loaded pipeline. A list of several is joined, side by side.

    Returns:
        An object to give as `embeddings` to other functions. Called with a list of texts, it gives
        a unit vector for each, and a row of NaN for a text that has none.
    """
    return sources.load_embeddings(embeddings)


@takes(projection.load_projector)
def load_projector(
    embeddings: EmbeddingsInput | None = None,
    seeds: SeedsInput | None = None,
    method: str | None = None,
    **options: Any,
) -> Projector:
    """Fit axes to seeds in an embedding space, after Fraser, Nejadgholi and Kiritchenko (2021).

    In their Appendix A, each axis has a direction, and a unit vector W has the coordinates E::

        dir = mean(W of the high seeds) − mean(W of the low seeds)
        E = (dirᵀ)⁺ W

    Args:
        embeddings: As for `load_embeddings`. The default is `polar-v1`, a bundled table of words
            that are already projected, which takes no other seeds or method.
        seeds: A lexicon, a table of poles or of labelled sentences, a mapping such as
            `{"status": {"high": ["rich"], "low": ["poor"]}}`, or a list of several to pool. The
            defaults are model-labelled: `open-v1-rated` for `ridge` on word vectors, and otherwise
            `traits`. A lexicon's dimensions are the axes, but beside warmth, trust and sociability
            are left out.
        method: `"paper"` for the formula above, `"centred"` for the same with the origin at the
            mean of the poles, or by default `"ridge"`, a regression of the seeds' values on W.
        negation: The number of words that a negator reaches: 5 by default, and 0 for none.
        negators: Your own negators, as a file or a list.
        language: The code of the texts' language: by default that of the word vectors, or else
            English. With `"es"`, `"fr"` or `"it"`, the default table and seeds are the ratings of
            that language's lexicon. Any other needs its own `seeds`, and `negators` for negation.

    Returns:
        A `Projector`, to project texts with, or to give as `polar` to `score` or `study`. A text
        within its `neutral` distance of the origin has no quadrant. The record of a run holds that
        distance as `neutral_distance`.

    Raises:
        ScmError: If a pole has no seed that the embeddings know, or an English default is asked
            of another language.
    """
    return projection.load_projector(embeddings, seeds, method, **options)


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
    """Project words, phrases or sentences onto the axes.

    Args:
        words: One text, or several.
        embeddings: As for `load_projector`.
        seeds: As for `load_projector`.
        method: As for `load_projector`.
        negation: As for `load_projector`.
        negators: As for `load_projector`.

    Returns:
        A row for each text: `word`, its coordinate on each axis, and for warmth and competence
        its `quadrant`. A text with no known word has missing values, and is named in a warning.
    """
    texts = [words] if isinstance(words, str) else list(words)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise ScmError("Give the words to project, each as a string.")
    projector = load_projector(embeddings, seeds, method, negation=negation, negators=negators)
    coordinates, about = projector.project(texts), projector.describe()
    missing = list(compress(texts, ~known(coordinates)))
    if missing:
        warn(f"No coordinates in {about['embeddings']}: {listing(missing, len(missing))}.")
    table = pd.DataFrame(coordinates, columns=list(projector.axes))
    table.insert(0, "word", texts)
    if set(PLANE) <= set(projector.axes):
        points = table[list(PLANE)].to_numpy()
        table["quadrant"] = [quadrant(w, c, projector.neutral) for w, c in points]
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
    """Test a projection on texts whose values are known (Fraser et al. 2021, section 4.1).

    Args:
        lexicon: The texts and their values, in any form that `seeds` takes.
        embeddings: As for `load_projector`.
        seeds: As for `load_projector`. If they and `lexicon` both have folds, each fold is tested
            with its own seeds.
        method: As for `load_projector`.
        negation: As for `load_projector`.
        negators: As for `load_projector`.
        scale: The scale of `lexicon`, if it is your own table, such as `"1:9"`.
        hold_out: Texts that are seeds are normally left out of the test. With this they stay, and
            are taken out of the seeds instead, a fold at a time.

    Returns:
        A row for each axis, and one for the quadrant if some texts are at a pole of both axes:
        `dimension`; the rated `texts`, and their `coverage`; `seeds_left_out`; the high and low
        texts that were `tested`, with the `accuracy` and `balanced_accuracy` of their signs; and
        `pearson` and `spearman`, which take in the neutral texts too.
    """
    from scm_spacy.polar.projection.validation import validate  # scipy.stats is slow to import.

    test = load_seeds(lexicon, scale=scale)
    table, projector = validate(
        test, embeddings, seeds, method, hold_out, negation=negation, negators=negators
    )
    table.attrs["projection"] = projector.describe()
    table.attrs["settings"] = {"lexicon": test.name, "scale": scale, "hold_out": hold_out}
    return table


@takes(GroupSettings)
def polar_groups(
    pairs: PairsInput, *, table: str = "groups", output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Locate groups by the stereotype words given for them (Fraser et al. 2021, 4.2 and 5.1).

    A group lies at the mean of its words, less the demographic ones and the outliers. The result
    describes stereotypes in the data, and never the groups themselves.

    Args:
        pairs: A table with a group and a word on each row, and perhaps an anti-stereotype and a
            count; or StereoSet's `dev.json`.
        table: The table to return: `groups`, `words`, `clusters` of each group's words,
            `agreement` with surveys, or for anti-stereotypes, `pairs`, `means` or `strategies`.
        output: A folder for all the tables that the input allows, the plot and `run.json`.

    Returns:
        The table, with the record of the run in `.attrs["record"]`. `groups` has a row for each
        `group`: `warmth`, `competence`, `quadrant`, the quadrant `expected` from surveys, the
        `typical` word, the numbers of words `given` and `used`, whether these are too `thin` to
        trust, and the lists `included`, `discarded`, `demographic`, `negated` and `unknown`.

    Raises:
        ScmError: If `table` needs vectors, anti-stereotypes or WordNet, and they are missing.
    """
    if table not in TABLES:
        raise ScmError(f"--table is {table!r}. Give one of {listing(TABLES)}.")
    inputs = [pairs, options.get("seeds"), options.get("demographic")]
    folder = None if output is None else check_folder(output, "polar groups", _GROUP_FILES, inputs)
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        study.require(table)
        study.warn_of_gaps()
        tables = study.all_tables() if folder else {table: getattr(study, table)}
    record = new_record("polar groups", warnings, **study.describe())
    record["agreement"] = None
    if study.has("surveys"):
        record["agreement"] = {key: int(study.agreement[key][0]) for key in ("agree", "groups")}
    if folder:
        _write_groups(tables, record, folder)
    tables[table].attrs["record"] = record
    return tables[table]


@takes(GroupSettings)
def polar_counter(
    pairs: PairsInput, *, output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Suggest a counter-stereotype for each group (Fraser et al. 2021, section 5.2).

    A stereotype "X but Y" becomes "X and" an antonym of Y, which comes from WordNet. It may be of
    the wrong sense, so the suggestions are for a person to judge.

    Args:
        pairs: As for `polar_groups`.
        output: A CSV file to write.

    Returns:
        A row for each `group`: its `quadrant`, the typical `stereotype` and `anti_stereotype` that
        people gave, `x`, `y`, the chosen `antonym`, `x_but_y`, the `suggestion`, the other
        antonyms as `alternatives`, and a `note` that says why any part is missing.
    """
    write = csv_output(output, [pairs, options.get("seeds"), options.get("demographic")])
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        table = study.counter_stereotypes()
        study.warn_of_gaps()
    write(_with_lists_joined(table))
    table.attrs["record"] = new_record("polar counter", warnings, **study.describe())
    return table


def extend_lexicon(
    lexicon: LexiconInput | None = None,
    *,
    words: PathInput | Iterable[str] | None = None,
    embeddings: EmbeddingsInput | None = None,
    scale: ScaleInput | None = None,
    lemmas: bool = True,
    output: PathInput | None = None,
) -> Extension:
    """Add words to a lexicon, with values predicted from its ratings by kernel ridge regression.

    Args:
        lexicon: As for `load_lexicon`. Its ratings stay as they are, and any earlier predictions
            are dropped.
        words: The words to add, as a file or a list. The default is the words of `open-v1`.
        embeddings: As for `load_embeddings`. The default, for English, is `en_core_web_lg`.
        scale: The scale of `lexicon`, if it is your own table, such as `"1:9"`.
        lemmas: Whether an inflection of a rated word takes its ratings, as in scoring.
        output: A .tsv, .csv or .parquet file to write, with each term marked as rated or predicted.

    Returns:
        An `Extension`, with the new `lexicon` and its cross-validated `accuracy`.

    Raises:
        ScmError: If fewer than 30 rated terms have a vector, or no new word has one.
    """
    from scm_spacy.polar.extension import extend, words_to_add  # scipy.linalg is slow to import.

    path = None if output is None else user_path(output)
    refuse_to_replace([path] if path else [], lexicon, words, embeddings)
    with logged_warnings() as warnings:
        rated = load_lexicon(lexicon, scale=scale).rated()
        new = words_to_add(words, rated)
        if embeddings is None and rated.language not in (None, ENGLISH):
            raise ScmError(
                f"The default vectors are English, and {rated.name} is not. Give --embeddings."
            )
        if path:
            check_extension_output(path, rated)
        source = load_embeddings("en_core_web_lg" if embeddings is None else embeddings)
        extension = extend(rated, new, source, lemmas)
    if path:
        write_with_origins(extension.lexicon, path)
    file = words if isinstance(words, str | os.PathLike) else None
    settings = {"words": file, "embeddings": source.name, "scale": scale, "lemmas": lemmas}
    record = new_record("lexicon extend", warnings, lexicon=rated.describe(), settings=settings)
    return replace(extension, record=record)


def _write_groups(tables: dict[str, pd.DataFrame], record: dict[str, Any], folder: Path) -> None:
    from scm_spacy.report.figures.plane import draw_groups
    from scm_spacy.report.style import save_figure

    with output_folder(folder, "polar groups", _GROUP_FILES) as workspace:
        for name, table in tables.items():
            write_csv(_with_lists_joined(table), workspace.drafts / f"{name}.csv")
        if tables["groups"]["used"].any():
            save_figure(draw_groups(tables["groups"]), workspace.drafts / "groups")
        workspace.add_record(record)


def _with_lists_joined(table: pd.DataFrame) -> pd.DataFrame:
    """A cell of a CSV file holds a list of words as one text."""
    lists = [name for name, cells in table.items() if any(isinstance(c, list) for c in cells)]
    return table.assign(**{str(name): table[name].map("; ".join) for name in lists})
