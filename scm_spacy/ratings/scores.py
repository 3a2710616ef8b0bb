"""The score of each item, and the lexicon of these scores (Words of Warmth, section 3, step 6).

On a rating scale, an item's score is the mean of its ratings. In best-worst scaling it is

    (times chosen as best − times chosen as worst) / times shown

Where trust and sociability were rated but warmth was not, an item's warmth is whichever of the
two is further from neutral.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.lexicon.dimensions import FACETS, Scale, ordinal_classes, warmth_is_trust
from scm_spacy.lexicon.model import normal_form
from scm_spacy.ratings.answers import JOIN, members_of, shareable
from scm_spacy.ratings.scales import unknown_scale
from scm_spacy.ratings.screening import Screened


def word_table(screened: Screened) -> pd.DataFrame:
    """A row for each dimension and term, with its mean, ordinal class and score on −1 to 1."""
    if screened.scale is None:
        raise unknown_scale(screened.before)
    if screened.after.empty:
        raise ScmError(
            f"Every rater is dropped, so no rating is left: {listing(screened.dropped)}. "
            "Check the accepted answers, or lower --min-accuracy."
        )
    tables = {}
    for name, rows in screened.answers.by_dimension(screened.after).items():
        table = _item_means(screened, rows)
        score = screened.scale.to_unit(table["mean"].to_numpy(float))
        # Best-worst scores are relative to the other items, with no neutral point to class them by.
        classes = np.nan if screened.is_best_worst else ordinal_classes(score)
        tables[name] = table.assign(ordinal_class=classes, score=score, source=name)
    if derives_warmth(screened):
        sources = _warmth_sources({name: tables[name]["mean"] for name in FACETS}, screened.scale)
        chosen = [tables[name].loc[sources.index[sources == name]] for name in FACETS]
        tables = {"warmth": pd.concat(chosen).sort_index()} | tables
    words = pd.concat(tables, names=["dimension", "term"]).reset_index()
    return words.astype({"ordinal_class": "Int8"})


def _item_means(screened: Screened, rows: pd.DataFrame) -> pd.DataFrame:
    if screened.is_best_worst:
        judgements = Judgements.of(rows, screened.ignored)
        points, shown = judgements.tallies()
        columns = {"mean": points / shown, "sd": np.nan, "count": shown}
        return pd.DataFrame(columns, judgements.items)
    values = rows.groupby("item")["value"]
    return pd.DataFrame({"mean": values.mean(), "sd": values.std(), "count": values.size()})


def lexicon_table(screened: Screened, words: pd.DataFrame) -> pd.DataFrame:
    """The scores of `word_table`, with a row per term and a column per dimension."""
    dimensions = list(words["dimension"].unique())
    if "term" in dimensions:
        raise ScmError("A dimension cannot be called 'term'. Rename it with --dimension.")
    scores = words.pivot(index="term", columns="dimension", values="score")[dimensions]
    terms = scores.index.tolist()
    lost = set(members_of(screened.answers.rows["item"].unique())) - set(terms) - screened.ignored
    if lost:
        shown = listing(map(shareable, sorted(lost)))
        warn(f"These items have no rating left, and are not in the lexicon: {shown}.")
    empty = [name for name in screened.answers.dimensions if name not in dimensions]
    if empty:
        warn(f"No rating of {listing(empty)} is left, so the lexicon lacks it.")
    forms = Counter(map(normal_form, terms))
    twins = [shareable(term) for term in terms if forms[normal_form(term)] > 1]
    if twins:
        warn(
            f"Items that differ only in case are scored apart: {listing(twins)}. A "
            "lexicon uses the lower-case one. Spell them alike to pool their ratings."
        )
    if not (scores < 0).any(axis=None):
        warn(
            "No score is negative, so the lexicon does not show its scale. Load it with --scale 1."
        )
    return scores.rename_axis(columns=None).reset_index()


def derives_warmth(screened: Screened) -> bool:
    """Whether trust and sociability were rated, and warmth was not."""
    return {"warmth", *FACETS} & set(screened.answers.dimensions) == set(FACETS)


def by_dimension(screened: Screened, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The ratings of each dimension. Derived warmth has those of each item's stronger facet."""
    parts = screened.answers.by_dimension(rows)
    if not derives_warmth(screened) or screened.scale is None or screened.is_best_worst:
        return parts
    means = {name: parts[name].groupby("item")["value"].mean() for name in FACETS}
    sources = _warmth_sources(means, screened.scale)
    chosen = [parts[name][parts[name]["item"].map(sources) == name] for name in FACETS]
    return {"warmth": pd.concat(chosen)} | parts


def _warmth_sources(means: dict[str, pd.Series], scale: Scale) -> pd.Series:
    """Each item's stronger facet."""
    both = pd.DataFrame(means)
    trust, sociability = scale.to_unit(both.to_numpy(float)).T
    return pd.Series(np.where(warmth_is_trust(trust, sociability), *FACETS), both.index)


@dataclass(frozen=True)
class Judgements:
    """The best-worst judgements of one dimension, with those of each tuple next to each other."""

    items: list[str]
    #: The number of judgements of each tuple.
    counts: Array
    #: Judgements × positions: the code of the item shown there, or `len(items)` for none.
    shown: Array
    #: Judgements × positions: 1 for the best, −1 for the worst, and otherwise 0.
    points: Array

    @classmethod
    def of(cls, rows: pd.DataFrame, ignored: frozenset[str]) -> "Judgements":
        rows = rows.sort_values(["item", "answer"])
        tuples = [key.split(JOIN) for key in rows["item"].tolist()]
        items = sorted({member for members in tuples for member in members} - ignored)
        codes = {item: code for code, item in enumerate(items)}
        width = max(map(len, tuples), default=0)
        padded = (members + [""] * (width - len(members)) for members in tuples)
        coded = [[codes.get(member, len(items)) for member in members] for members in padded]
        shown = np.array(coded, np.int32).reshape(len(tuples), width)
        choices = [[codes.get(m, -1) for m in pair.split(JOIN)] for pair in rows["answer"].tolist()]
        best, worst = np.array(choices, int).reshape(-1, 2).T[:, :, None]
        counts = np.bincount(pd.factorize(rows["item"])[0])
        return cls(items, counts, shown, (shown == best).astype(np.int8) - (shown == worst))

    def tallies(self, rows: Array | None = None) -> Array:
        """Each item's points and its times shown, as 2 × items, over some judgements or all."""
        sums = np.zeros((2, len(self.items) + 1), np.int64)
        _add(self.shown, self.points, np.arange(len(self.shown)) if rows is None else rows, sums)
        return sums[:, :-1]


@kernel
def _add(shown: Array, points: Array, rows: Array, sums: Array) -> None:
    for i in range(len(rows)):
        for position in range(shown.shape[1]):
            item = at(shown[at(rows[i]), position])
            sums[0, item] += points[at(rows[i]), position]
            sums[1, item] += 1
