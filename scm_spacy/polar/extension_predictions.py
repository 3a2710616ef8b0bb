"""Fit a regression for each set of embeddings that new words have, and measure it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track

from scm_spacy.arrays import Array
from scm_spacy.embeddings.base import Embeddings, Joined, known
from scm_spacy.errors import ScmError, warn
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.lexicon.thresholds import poles_of, resolve_thresholds
from scm_spacy.polar.extension_families import family_folds
from scm_spacy.polar.extension_regression import fit_regression

FOLDS = 10
FEWEST_RATINGS = 30
_WEAK_PEARSON = 0.5
_BATCH_WORDS = 2048


def predict(
    rated: Lexicon, words: Sequence[str], embeddings: Embeddings
) -> tuple[Array, Array, pd.DataFrame]:
    """Predictions for `words`, held-out ones for the rated terms, and the table of accuracy.

    A word that lacks one of several joined embeddings is predicted from those that it has, by a
    regression of its own. A word with none is NaN.
    """
    parts = embeddings.parts if isinstance(embeddings, Joined) else (embeddings,)
    vectors = [_embed(part, [*rated.terms, *words]) for part in parts]
    has = np.stack([known(part) for part in vectors], axis=1)
    old, new = np.arange(len(rated)), np.arange(len(rated), len(has))
    values = np.full((len(has), len(rated.dimensions)), np.nan)
    thresholds = resolve_thresholds(rated.dimensions, None)
    accuracy = []
    # The whole set is always measured. It comes first, and so gives the held-out predictions.
    sets = {(True,) * len(parts), *map(tuple, has[new][has[new].any(axis=1)].tolist())}
    for used in sorted(sets, key=lambda used: (sum(used), used), reverse=True):
        chosen = np.flatnonzero(used)
        name = " + ".join(parts[part].name for part in chosen)
        wanted = new[(has[new] == used).all(axis=1)]
        for columns in _rated_alike(rated):
            rows = old[has[old][:, chosen].all(axis=1) & ~np.isnan(rated.values[:, columns[0]])]
            ratings = rated.values[np.ix_(rows, columns)]
            _check_enough(ratings, [rated.dimensions[column] for column in columns], name)
            folds = family_folds([rated.terms[row] for row in rows], FOLDS)
            model = fit_regression(np.hstack([vectors[p][rows] for p in chosen]), ratings, folds)
            inputs = np.hstack([vectors[part][wanted] for part in chosen])
            values[np.ix_(wanted, columns)] = model.predict(inputs)
            cells = np.ix_(rows, columns)
            values[cells] = np.where(np.isnan(values[cells]), model.held_out, values[cells])
            for at, column in enumerate(columns):
                dimension = rated.dimensions[column]
                sides = ratings[:, at], model.held_out[:, at], values[wanted, column]
                measures = _measures(*sides, thresholds[dimension])
                accuracy.append({"embeddings": name, "dimension": dimension, **measures})
                if len(wanted) and not measures["pearson"] >= _WEAK_PEARSON:
                    warn(
                        f"{name} predicts {dimension} poorly: Pearson's r on held-out terms is "
                        f"{measures['pearson']:.2f}. Rate more terms, or try other embeddings."
                    )
    return values[new], values[old], pd.DataFrame(accuracy)


def _embed(embeddings: Embeddings, words: Sequence[str]) -> Array:
    """An encoder may take many minutes, so a terminal gets a progress bar."""
    console = Console(stderr=True)
    starts = track(
        range(0, len(words), _BATCH_WORDS),
        "Embedding",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    return np.vstack([embeddings(words[start : start + _BATCH_WORDS]) for start in starts])


def _rated_alike(rated: Lexicon) -> list[Array]:
    """Dimensions that rate the same terms can share a regression."""
    groups: dict[bytes, list[int]] = {}
    for column, values in enumerate(rated.values.T):
        groups.setdefault(np.isnan(values).tobytes(), []).append(column)
    return [np.array(columns) for columns in groups.values()]


def _check_enough(ratings: Array, dimensions: Sequence[str], embeddings: str) -> None:
    if len(ratings) < FEWEST_RATINGS:
        raise ScmError(
            f"Only {len(ratings)} terms rated for {dimensions[0]} have a vector in {embeddings}, "
            f"and at least {FEWEST_RATINGS} are needed. Rate more, or check that the embeddings "
            "are of the lexicon's language."
        )
    for column in np.flatnonzero(np.ptp(ratings, axis=0) == 0).tolist():
        raise ScmError(
            f"Every term has the same {dimensions[column]}, so there is nothing to learn from. "
            "Rate terms along the whole scale, or remove that column."
        )


def _measures(
    ratings: Array, held_out: Array, predictions: Array, threshold: float
) -> dict[str, float]:
    true, guessed = poles_of(ratings, threshold), poles_of(held_out, threshold)
    varies = np.ptp(held_out) > 0
    return {
        "rated": len(ratings),
        "pearson": np.corrcoef(ratings, held_out)[0, 1] if varies else np.nan,
        "error": np.abs(ratings - held_out).mean(),
        "same_pole": np.mean(true == guessed),
        "opposite_pole": np.mean(true * guessed < 0),
        "polar_rated": np.mean(true != 0),
        "polar_held_out": np.mean(guessed != 0),
        "predicted": len(predictions),
        "polar_predicted": (
            np.mean(poles_of(predictions, threshold) != 0) if len(predictions) else np.nan
        ),
    }
