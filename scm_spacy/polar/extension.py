"""Extend a lexicon: predict the ratings of new words from their embeddings.

The model is kernel ridge regression, with a Gaussian kernel on centred unit vectors:

    K(u, v) = exp(γ (u·v − 1))        G = (K + λI)⁻¹        α = G y

Cross-validation is exact and needs no refitting. The residuals of a fold f, under the model fitted
without it, are G_ff⁻¹ α_f, so one inverse gives the model and all its folds. That is why the
regression is written here, where scikit-learn's `KernelRidge` would solve once for each fold.

Regression pulls toward the mean, so that too few words would be high or low. Predictions are
therefore stretched about the mean until the held-out ones have the spread of the ratings.
"""

import math
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from scipy.linalg import lapack

from scm_spacy.arrays import Array
from scm_spacy.embeddings.sources import Embeddings, JoinedEmbeddings
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.lexicon.bundled import without_neutral_terms
from scm_spacy.lexicon.dimensions import UNIT, poles_of, resolve_thresholds
from scm_spacy.lexicon.formats.tables import EXTENSION_CITATION
from scm_spacy.lexicon.model import ENGLISH, PREDICTED, Lexicon, Source, normal_form
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.terms import read_terms
from scm_spacy.polar.projection.seeds import projected_words

FOLDS = 10
FEWEST_RATINGS = 30
#: The inverse takes memory as the square of this. More terms are split among several models.
MOST_TERMS = 12_000
# γ, chosen by cross-validation on open-v1, where 1 to 3 do nearly alike.
_GAMMA = 2.0
# λ is the best of these, by cross-validation on a sample of the terms.
_PENALTIES, _TUNING_TERMS = (0.03, 0.1, 0.3, 1.0, 3.0), 2000
# A regression that explains next to nothing must not have its noise blown up to full size.
_MOST_STRETCH = 2.0
_WEAK_PEARSON = 0.5
_BATCH_WORDS = 2048
_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "mis", "non", "anti", "over", "under", "re")


@dataclass(frozen=True, eq=False)
class Extension:
    """A lexicon with predictions for new words, and how far to trust them.

    Attributes:
        lexicon: The ratings as they were, and then the new words.
        accuracy: Cross-validated accuracy, with a row for each `dimension` and each set of
            `embeddings` that was used. `rated` and `predicted` count the terms. `pearson` and
            `error` are the correlation and the mean absolute difference of held-out predictions
            and ratings, and `same_pole` and `opposite_pole` the shares put in the right class and
            at the wrong end. `polar_rated`, `polar_held_out` and `polar_predicted` are the shares
            that are high or low.
        held_out: What would have been predicted for each rated term, had its fold not been rated.
        inflections: The new words that took the ratings of their lemma.
        missing: The words left out, for want of a vector or because no text can match them.
        record: The settings, versions and warnings of the run.
    """

    lexicon: Lexicon
    accuracy: pd.DataFrame
    held_out: pd.DataFrame
    inflections: tuple[str, ...]
    missing: tuple[str, ...]
    record: dict[str, Any]


def words_to_add(words: PathInput | Iterable[str] | None, rated: Lexicon) -> list[str]:
    """The `words` that `rated` lacks, in normal form. The default is those of the bundled table."""
    if not len(rated):
        raise ScmError(f"{rated.name} has only predictions. Give the lexicon of ratings.")
    if rated.is_dictionary:
        raise ScmError(
            f"{rated.name} is a dictionary of categories, so it has no ratings to learn from. "
            "Give a lexicon that rates words."
        )
    if words is None and rated.language not in (None, ENGLISH):
        raise ScmError(f"The default words are English, and {rated.name} is not. Give --words.")
    words = projected_words().terms if words is None else words
    given = read_word_list(words) if isinstance(words, str | os.PathLike) else list(words)
    wrong = [word for word in given if not isinstance(word, str)]
    if wrong:
        raise ScmError(f"The words must be text, unlike {listing(wrong)}.")
    listed = {"", *rated.terms}
    new = [word for word in dict.fromkeys(map(normal_form, given)) if word not in listed]
    if not new:
        raise ScmError(f"There is no word to add to {rated.name}. Give some that it does not rate.")
    return new


def extend(rated: Lexicon, new: list[str], embeddings: Embeddings, lemmas: bool) -> Extension:
    """Add the `new` words. One that scoring already matches to a rated term takes its ratings."""
    thresholds = resolve_thresholds(rated.dimensions, None)
    values, _ = Matcher(rated, MatchOptions(lemmas=lemmas), thresholds).look_up(new)
    matchable = read_terms(new).lengths > 0
    values[~matchable] = np.nan
    inherited: Any = ~np.isnan(values).all(axis=1)
    rows = np.flatnonzero(matchable & ~inherited)
    # A term with a wildcard is no word, and has no vector of its own.
    wildcards = np.array(["*" in term for term in rated.terms])[:, None]
    ratings = np.where(wildcards, np.nan, without_neutral_terms(rated).values)
    training, unrated = replace(rated, values=ratings), [new[row] for row in rows]
    predictions, held_out, accuracy = _predict(training, unrated, embeddings)
    values[rows] = predictions.round(2) + 0.0  # Adding zero turns −0 into 0.

    kept: Any = ~np.isnan(values).all(axis=1)
    missing = tuple(compress(new, ~kept))
    if missing:
        message = f"have no vector in {embeddings.name}, or hold punctuation: {listing(missing)}."
        if not kept.any():
            raise ScmError(f"All the new words {message} Check the list and the embeddings.")
        warn(f"Left out: {len(missing):,} of the new words, which {message}")
    source = Source(embeddings.name, PREDICTED, str(UNIT), EXTENSION_CITATION)
    extended = replace(
        rated,
        name=f"{rated.name}-extended",
        terms=rated.terms + tuple(compress(new, kept)),
        values=np.vstack([rated.values, values[kept]]),
        sources=(*rated.sources, source),
        predicted=np.vstack([rated.is_predicted, ~np.isnan(values[kept])]),
    )
    table = replace(rated, values=held_out).to_frame()
    return Extension(extended, accuracy, table, tuple(compress(new, inherited)), missing, {})


def _predict(
    rated: Lexicon, words: Sequence[str], embeddings: Embeddings
) -> tuple[Array, Array, pd.DataFrame]:
    """Predictions for `words`, held-out ones for the rated terms, and the table of accuracy.

    A word that lacks one of several joined embeddings is predicted from those that it has, by a
    regression of its own. A word with none is NaN.
    """
    parts = embeddings.parts if isinstance(embeddings, JoinedEmbeddings) else (embeddings,)
    vectors = [_embed(part, [*rated.terms, *words]) for part in parts]
    has = np.stack([known(part) for part in vectors], axis=1)
    old, new = np.arange(len(rated)), np.arange(len(rated), len(has))
    values = np.full((len(has), len(rated.dimensions)), np.nan)
    thresholds = resolve_thresholds(rated.dimensions, None)
    accuracy = []
    # The full set is always measured. It comes first, and so gives the held-out predictions.
    sets = {(True,) * len(parts), *map(tuple, has[new][has[new].any(axis=1)].tolist())}
    for used in sorted(sets, key=lambda used: (sum(used), used), reverse=True):
        chosen = np.flatnonzero(used)
        name = " + ".join(parts[part].name for part in chosen)
        wanted = new[(has[new] == used).all(axis=1)]
        for columns in _dimensions_by_terms(rated):
            rows = old[has[old][:, chosen].all(axis=1) & ~np.isnan(rated.values[:, columns[0]])]
            cells, dimensions = np.ix_(rows, columns), [rated.dimensions[i] for i in columns]
            ratings = rated.values[cells]
            _check_ratings(ratings, dimensions, name)
            folds = family_folds([rated.terms[row] for row in rows], FOLDS)
            x, new_x = (np.hstack([vectors[p][some] for p in chosen]) for some in (rows, wanted))
            values[np.ix_(wanted, columns)], held_out = kernel_ridge(x, ratings, folds, new_x)
            values[cells] = np.where(np.isnan(values[cells]), held_out, values[cells])
            for i, dimension in enumerate(dimensions):
                own = ratings[:, i], held_out[:, i], values[wanted, columns[i]]
                row = _accuracy(*own, thresholds[dimension])
                accuracy.append({"embeddings": name, "dimension": dimension, **row})
                if len(wanted) and not row["pearson"] >= _WEAK_PEARSON:
                    warn(
                        f"{name} predicts {dimension} poorly: Pearson's r on held-out terms is "
                        f"{row['pearson']:.2f}. Rate more terms, or try other embeddings."
                    )
    return values[new], values[old], pd.DataFrame(accuracy)


def _embed(embeddings: Embeddings, words: Sequence[str]) -> Array:
    """An encoder may take many minutes, so a terminal gets a progress bar."""
    console, starts = Console(stderr=True), range(0, len(words), _BATCH_WORDS)
    hidden = not console.is_terminal
    shown = track(starts, "Embedding", console=console, transient=True, disable=hidden)
    return np.vstack([embeddings(words[start : start + _BATCH_WORDS]) for start in shown])


def _dimensions_by_terms(rated: Lexicon) -> list[Array]:
    """Dimensions that rate the same terms can share a regression."""
    groups: dict[bytes, list[int]] = {}
    for column, values in enumerate(rated.values.T):
        groups.setdefault(np.isnan(values).tobytes(), []).append(column)
    return [np.array(columns) for columns in groups.values()]


def _check_ratings(ratings: Array, dimensions: Sequence[str], embeddings: str) -> None:
    if len(ratings) < FEWEST_RATINGS:
        raise ScmError(
            f"Only {len(ratings)} terms rated for {dimensions[0]} have a vector in {embeddings}, "
            f"and at least {FEWEST_RATINGS} are needed. Rate more, or check that the embeddings "
            "are of the lexicon's language."
        )
    for dimension, spread in zip(dimensions, np.ptp(ratings, axis=0), strict=True):
        if spread == 0:
            raise ScmError(
                f"Every term has the same {dimension}, so there is nothing to learn from. "
                "Rate terms along the whole scale, or remove that column."
            )


def _accuracy(ratings: Array, held_out: Array, new: Array, threshold: float) -> dict[str, float]:
    true, guessed = poles_of(ratings, threshold), poles_of(held_out, threshold)
    return {
        "rated": len(ratings),
        "pearson": np.corrcoef(ratings, held_out)[0, 1] if np.ptp(held_out) > 0 else np.nan,
        "error": np.abs(ratings - held_out).mean(),
        "same_pole": np.mean(true == guessed),
        "opposite_pole": np.mean(true * guessed < 0),
        "polar_rated": np.mean(true != 0),
        "polar_held_out": np.mean(guessed != 0),
        "predicted": len(new),
        "polar_predicted": np.mean(poles_of(new, threshold) != 0) if len(new) else np.nan,
    }


def family_folds(terms: Sequence[str], count: int) -> Array:
    """Assign folds that keep a word with its relatives, or `kind` would give away `unkindness`.

    A family is the terms that start with the same three letters, after any prefix such as `un`.
    Families far wider than true ones cost nothing, and need no stemmer.
    """
    listed = set(terms)
    families = [_without_prefixes(term, listed)[:3] for term in terms]
    # A family that would overfill a fold is no family, but a habit of spelling.
    crowded = {name for name, size in Counter(families).items() if size > len(terms) / count}
    families = [t if name in crowded else name for t, name in zip(terms, families, strict=True)]
    fold_sizes, fold_of = [0] * count, {}
    for name, size in sorted(Counter(families).items(), key=lambda pair: (-pair[1], pair[0])):
        fold_of[name] = fold_sizes.index(min(fold_sizes))
        fold_sizes[fold_of[name]] += size
    return np.array([fold_of[name] for name in families])


def _without_prefixes(term: str, listed: set[str]) -> str:
    """A prefix is dropped only where what follows it starts with a listed term."""
    for prefix in _PREFIXES:
        if term.startswith(prefix):
            rest = _without_prefixes(term.removeprefix(prefix).lstrip("-"), listed)
            # Three letters are too often the start of an unrelated word.
            shortest = 3 if len(rest) <= 3 else 4
            if any(rest[:end] in listed for end in range(shortest, len(rest) + 1)):
                return rest
    return term


def kernel_ridge(vectors: Array, ratings: Array, folds: Array, new: Array) -> tuple[Array, Array]:
    """Fit (terms, dimensions) `ratings` to (terms, embedding size) `vectors`, neither with a NaN.

    It returns the predictions for the `new` vectors, and for each rated term from the other folds.
    """
    centre, mean = vectors.mean(axis=0), ratings.mean(axis=0)
    terms, targets = _centred(vectors, centre), (ratings - mean).astype(np.float32)
    shuffled = np.random.default_rng(0).permutation(len(terms))
    sample = shuffled[:_TUNING_TERMS]
    penalty = _best_penalty(terms[sample], targets[sample], folds[sample])
    weights, held_out = np.zeros((2, *targets.shape), np.float32)
    models = math.ceil(len(terms) / MOST_TERMS)
    for rows in np.array_split(shuffled, models):
        inverse = _inverse(terms[rows], penalty)
        weights[rows] = inverse @ targets[rows] / models
        for fold in np.unique(folds):
            held = folds[rows] == fold
            without = weights[rows] - inverse[held].T @ _residuals(inverse, weights[rows], held)
            held_out[folds == fold] += _apply(terms[folds == fold], terms[rows], without)
    spread = np.maximum(held_out.std(axis=0), 1e-9)
    stretch = np.clip(ratings.std(axis=0) / spread, 1, _MOST_STRETCH)
    predictions = _apply(_centred(new, centre), terms, weights)
    return np.clip(mean + stretch * predictions, -1, 1), np.clip(mean + stretch * held_out, -1, 1)


def _best_penalty(terms: Array, targets: Array, folds: Array) -> float:
    def squared_error(penalty: float) -> float:
        inverse = _inverse(terms, penalty)
        weights = inverse @ targets
        residuals = [_residuals(inverse, weights, folds == fold) for fold in np.unique(folds)]
        return float(np.square(np.vstack(residuals)).sum())

    return min(_PENALTIES, key=squared_error)


def _centred(vectors: Array, centre: Array) -> Array:
    moved = (vectors - centre).astype(np.float32)
    return moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), np.float32(1e-9))


def _kernel(first: Array, second: Array) -> Array:
    """K, worked out in place, since the matrix may take most of the memory."""
    similarity: Array = first @ second.T
    similarity -= 1
    similarity *= _GAMMA
    return np.exp(similarity, out=similarity)


def _apply(vectors: Array, terms: Array, weights: Array) -> Array:
    batches = np.array_split(vectors, len(vectors) // _BATCH_WORDS + 1)
    return np.vstack([_kernel(batch, terms) @ weights for batch in batches])


def _inverse(terms: Array, penalty: float) -> Array:
    """G, by a Cholesky factorisation in place. LAPACK fills only its upper triangle."""
    matrix = _kernel(terms, terms)
    matrix[np.diag_indices_from(matrix)] += penalty
    factor = lapack.spotrf(matrix.T, overwrite_a=True)[0]
    triangle = lapack.spotri(factor, overwrite_c=True)[0]
    return np.asarray(triangle + np.triu(triangle, 1).T)


def _residuals(inverse: Array, weights: Array, held: Array) -> Array:
    """G_ff⁻¹ α_f: the errors on the `held` terms of the model that is fitted without them."""
    return np.linalg.solve(inverse[np.ix_(held, held)], weights[held])
