"""Predict values for unrated words from embeddings: `scm lexicon extend`.

Fit a regression for each set of embeddings that new words have, and measure it.

Folds that keep a word with its relatives, so that `kind` cannot give away `unkindness`.

Kernel ridge regression from embeddings to ratings, with exact cross-validation.

With kernel matrix K and G = (K + λI)⁻¹, the weights are α = Gy. The residuals of a fold f, under
a model fitted without it, are G_ff⁻¹ α_f. So one inverse gives the model and all its folds.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import track
from scipy.linalg import lapack

from scm_spacy.arrays import Array
from scm_spacy.embeddings.sources import Embeddings, Joined
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.bundled import without_neutral_terms
from scm_spacy.lexicon.dimensions import UNIT, poles_of, resolve_thresholds
from scm_spacy.lexicon.model import PREDICTED, Lexicon, Source, normal_form
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import find_words

_EMBEDDINGS = "en_core_web_lg"
_DECIMALS = 2


@dataclass(frozen=True, eq=False)
class Extension:
    """A lexicon with predictions for new words, and how far to trust them."""

    #: The ratings as they were, then the new words.
    lexicon: Lexicon
    #: Cross-validated accuracy: a row per dimension, and per set of embeddings that was used.
    accuracy: pd.DataFrame
    #: For each rated term, what would have been predicted had its family not been rated.
    held_out: pd.DataFrame
    #: The new words that took the ratings of their lemma.
    inflections: tuple[str, ...]
    #: The words that were left out, for want of a vector or because no text can match them.
    missing: tuple[str, ...]
    record: dict[str, Any]


def _extend(rated: Lexicon, new: list[str], source: Embeddings, lemmas: bool) -> Extension:
    values, matchable = _scored_as(new, rated, lemmas), read_terms(new).lengths > 0
    values[~matchable] = np.nan
    inherited = ~np.isnan(values).all(axis=1)
    rows = np.flatnonzero(matchable & ~inherited)
    # A term with a wildcard is no word, and has no vector of its own.
    starred = np.array(["*" in term for term in rated.terms])[:, None]
    taught = replace(rated, values=np.where(starred, np.nan, without_neutral_terms(rated).values))
    predictions, held_out, accuracy = predict(taught, [new[row] for row in rows], source)
    values[rows] = predictions.round(_DECIMALS) + 0.0  # Adding zero turns −0 into 0.

    kept = ~np.isnan(values).all(axis=1)
    if missing := _chosen(new, ~kept):
        message = f"have no vector in {source.name}, or hold punctuation: {listing(missing)}."
        if not kept.any():
            raise ScmError(f"All the new words {message} Check the list and the embeddings.")
        warn(f"Left out: {len(missing):,} of the new words, which {message}")
    grown = replace(
        rated,
        name=f"{rated.name}-extended",
        terms=rated.terms + _chosen(new, kept),
        values=np.vstack([rated.values, values[kept]]),
        sources=(*rated.sources, Source(source.name, PREDICTED, str(UNIT), citations.EXTENDED)),
        predicted=np.vstack([rated.is_predicted, ~np.isnan(values[kept])]),
    )
    checked = replace(rated, values=held_out).to_frame()
    return Extension(grown, accuracy, checked, _chosen(new, inherited), missing, {})


def _chosen(words: Sequence[str], which: ArrayLike) -> tuple[str, ...]:
    return tuple(words[row] for row in np.flatnonzero(which).tolist())


def _new_words(words: PathInput | Iterable[str], rated: Lexicon) -> list[str]:
    given = read_word_list(words) if isinstance(words, str | os.PathLike) else list(words)
    if wrong := [word for word in given if not isinstance(word, str)]:
        raise ScmError(f"The words must be text, unlike {listing(wrong)}.")
    listed = {"", *rated.terms}
    new = [word for word in dict.fromkeys(map(normal_form, given)) if word not in listed]
    if not new:
        raise ScmError(f"There is no word to add to {rated.name}. Give some that it does not rate.")
    return new


def _scored_as(words: Sequence[str], rated: Lexicon, lemmas: bool) -> Array:
    """The ratings that each word, as a whole, already gets in scoring. NaN where it gets none."""
    thresholds = resolve_thresholds(rated.dimensions, None)
    matcher, found = Matcher(rated, MatchOptions(lemmas=lemmas), thresholds), find_words(words)
    values = np.full((len(words), len(rated.dimensions)), np.nan)
    for layer, matches in zip(matcher.layers, matcher.match(found), strict=True):
        rows = np.flatnonzero(np.diff(matches.first) == 1)
        at = matches.first[rows]
        whole = matches.ends[at] - matches.starts[at] == np.diff(found.first)[rows]
        ratings = rated.values[matches.entries[at[whole]]]
        values[np.ix_(rows[whole], layer.dimensions)] = ratings[:, layer.dimensions]
    return values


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


_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "mis", "non", "anti", "over", "under", "re")
_FAMILY_LETTERS = 3


def family_folds(terms: Sequence[str], count: int) -> Array:
    """A fold for each term. Terms that start with the same three letters share one.

    A prefix such as `un` is first dropped where a listed term follows it. Families far wider than
    true ones cost nothing, and need no stemmer.
    """
    listed = set(terms)
    families = [_without_prefixes(term, listed)[:_FAMILY_LETTERS] for term in terms]
    # A family that would overfill a fold is no family, but a habit of spelling.
    crowded = {name for name, size in Counter(families).items() if size > len(terms) / count}
    families = [t if name in crowded else name for t, name in zip(terms, families, strict=True)]
    filled, fold_of = [0] * count, {}
    for name, size in sorted(Counter(families).items(), key=lambda pair: (-pair[1], pair[0])):
        fold_of[name] = filled.index(min(filled))
        filled[fold_of[name]] += size
    return np.array([fold_of[name] for name in families])


def _without_prefixes(term: str, listed: set[str]) -> str:
    for prefix in _PREFIXES:
        if term.startswith(prefix):
            rest = _without_prefixes(term.removeprefix(prefix).lstrip("-"), listed)
            # Three letters are too often the start of an unrelated word.
            stems = [rest[:end] for end in range(min(4, max(len(rest), 3)), len(rest) + 1)]
            if not listed.isdisjoint(stems):
                return rest
    return term


# γ, chosen by cross-validation on open-v1, where 1 to 3 do nearly alike.
_SHARPNESS = 2.0
_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0)
_TUNING_TERMS = 2000
# The inverse takes memory as the square of this. More terms are split among several models.
MOST_TERMS = 12_000
# A regression that explains next to nothing must not have its noise blown up to full size.
_MOST_STRETCH = 2.0
_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Regression:
    centre: Array
    #: The centred unit vectors of the rated terms, and their weights for each dimension.
    terms: Array
    weights: Array
    mean: Array
    #: Regression pulls toward the mean. This factor restores the spread of the ratings.
    stretch: Array
    #: The prediction for each rated term from the other folds alone, stretched like any other.
    held_out: Array

    def predict(self, vectors: Array) -> Array:
        shrunk = _apply(_centred(vectors, self.centre), self.terms, self.weights)
        return np.clip(self.mean + self.stretch * shrunk, -1, 1)


def fit_regression(vectors: Array, ratings: Array, folds: Array) -> Regression:
    """Fit (terms, dimensions) `ratings` from (terms, width) `vectors`, neither with a gap."""
    centre, mean = vectors.mean(axis=0), ratings.mean(axis=0)
    terms, targets = _centred(vectors, centre), (ratings - mean).astype(np.float32)
    penalty = _best_penalty(terms, targets, folds)
    weights, held_out = np.zeros((2, *targets.shape), np.float32)
    parts = -(-len(terms) // MOST_TERMS)
    for rows in np.array_split(np.random.default_rng(0).permutation(len(terms)), parts):
        inverse = _inverse(terms[rows], penalty)
        weights[rows] = inverse @ targets[rows] / parts
        for fold in np.unique(folds):
            without = _weights_without(inverse, weights[rows], folds[rows] == fold)
            held_out[folds == fold] += _apply(terms[folds == fold], terms[rows], without)
    spread = np.maximum(held_out.std(axis=0), 1e-9)
    stretch = np.clip(ratings.std(axis=0) / spread, 1, _MOST_STRETCH)
    stretched = np.clip(mean + stretch * held_out, -1, 1)
    return Regression(centre, terms, weights, mean, stretch, stretched)


def _centred(vectors: Array, centre: Array) -> Array:
    moved = (vectors - centre).astype(np.float32)
    return moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), np.float32(1e-9))


def _gaussian_kernel(first: Array, second: Array) -> Array:
    """exp(γ(cosine − 1)), the Gaussian kernel on unit vectors."""
    similarity: Array = first @ second.T
    similarity -= 1
    similarity *= _SHARPNESS
    return np.exp(similarity, out=similarity)


def _apply(vectors: Array, terms: Array, weights: Array) -> Array:
    batches = np.array_split(vectors, len(vectors) // _BATCH_ROWS + 1)
    return np.vstack([_gaussian_kernel(batch, terms) @ weights for batch in batches])


def _inverse(terms: Array, penalty: float) -> Array:
    matrix = _gaussian_kernel(terms, terms)
    matrix[np.diag_indices_from(matrix)] += penalty
    factor = lapack.spotrf(matrix.T, overwrite_a=True)[0]
    triangle = lapack.spotri(factor, overwrite_c=True)[0]
    return np.asarray(triangle + np.triu(triangle, 1).T)


def _weights_without(inverse: Array, weights: Array, held: Array) -> Array:
    """The weights of the model that is fitted without the `held` terms."""
    residuals = np.linalg.solve(inverse[np.ix_(held, held)], weights[held])
    return np.asarray(weights - inverse[held].T @ residuals)


def _best_penalty(terms: Array, targets: Array, folds: Array) -> float:
    rows = np.random.default_rng(0).permutation(len(terms))[:_TUNING_TERMS]

    def error(penalty: float) -> float:
        inverse = _inverse(terms[rows], penalty)
        weights = inverse @ targets[rows]
        held = (folds[rows] == fold for fold in np.unique(folds[rows]))
        residuals = [np.linalg.solve(inverse[np.ix_(f, f)], weights[f]) for f in held]
        return float(np.square(np.vstack(residuals)).sum())

    return min(_PENALTIES, key=error)
