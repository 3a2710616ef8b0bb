"""The score of each item: Words of Warmth, section 3, step 6."""

import numpy as np
import pandas as pd

from scm_spacy.lexicon.dimensions import Scale, ordinal_classes
from scm_spacy.ratings.readers.best_worst import Judgements
from scm_spacy.ratings.screening import Screened

_PARTS = ("trust", "sociability")


def derives_warmth(screened: Screened) -> bool:
    return {"warmth", *_PARTS} & set(screened.answers.dimensions) == set(_PARTS)


def by_dimension(screened: Screened, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The ratings of each dimension. Those of warmth are of the scale that gave it its score."""
    parts = {name: rows[rows["dimension"] == name] for name in screened.answers.dimensions}
    if not derives_warmth(screened) or screened.scale is None or screened.tuples:
        return parts
    means = {name: parts[name].groupby("item")["value"].mean() for name in _PARTS}
    sources = warmth_sources(means, screened.scale)
    chosen = [parts[name][parts[name]["item"].map(sources) == name] for name in _PARTS]
    return {"warmth": pd.concat(chosen)} | parts


def warmth_sources(means: dict[str, pd.Series], scale: Scale) -> pd.Series:
    """For each item, the one of trust and sociability that is further from neutral.

    Sociability wins a tie, as it does when a lexicon is loaded.
    """
    both = pd.DataFrame({name: means[name] for name in _PARTS})
    trust, sociability = np.abs(scale.to_unit(both.to_numpy(float))).T
    by_trust = (trust > sociability + 1e-9) | np.isnan(sociability)
    return pd.Series(np.where(by_trust, *_PARTS), both.index)


def word_table(screened: Screened, scale: Scale) -> pd.DataFrame:
    """A row for each dimension and term."""
    tables = {}
    for name in screened.answers.dimensions:
        rows = screened.after[screened.after["dimension"] == name]
        table = _by_counts(rows, screened.ignored) if screened.tuples else _by_means(rows)
        score = scale.to_unit(table["mean"].to_numpy(float))
        # Best-worst scores are ranks among the items, with no neutral point to class them by.
        classes = np.full(len(score), np.nan) if screened.tuples else ordinal_classes(score)
        tables[name] = table.assign(ordinal_class=classes, score=score, source=name)
    if derives_warmth(screened):
        sources = warmth_sources({name: tables[name]["mean"] for name in _PARTS}, scale)
        chosen = [tables[name].loc[sources.index[sources == name]] for name in _PARTS]
        tables = {"warmth": pd.concat(chosen).sort_index()} | tables
    words = pd.concat(tables, names=["dimension", "term"]).reset_index()
    return words.astype({"ordinal_class": "Int8"})


def _by_means(rows: pd.DataFrame) -> pd.DataFrame:
    values = rows.groupby("item")["value"]
    return pd.DataFrame({"mean": values.mean(), "sd": values.std(), "count": values.size()})


def _by_counts(rows: pd.DataFrame, ignored: frozenset[str]) -> pd.DataFrame:
    """(best − worst) / appearances."""
    judgements = Judgements.of(rows, ignored)
    points, counts = judgements.tallies()
    return pd.DataFrame({"mean": points / counts, "sd": np.nan, "count": counts}, judgements.items)
