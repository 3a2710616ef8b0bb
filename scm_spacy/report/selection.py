"""Choose the rows and dimensions that a figure or a page shows. This module needs no matplotlib."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import pandas as pd

from scm_spacy.errors import ScmError, listing
from scm_spacy.keywords import as_list
from scm_spacy.measures.base import Measure
from scm_spacy.polar.quadrants import PLANE
from scm_spacy.studies.comparisons import dimension_names
from scm_spacy.studies.design import ALL

#: What may start the names of a measure's dimensions, and so those of its figures' files.
PREFIX = "[a-z0-9]{1,40}"
#: An adjusted difference is pointed out if each post of one stratum is this much of its side.
_HEAVY_POST = 0.02


class OwnPlane(NamedTuple):
    measure: Measure
    #: The two dimensions that run upward and across, and all that share their prefix.
    axes: list[str]
    dimensions: list[str]


def busiest(scores: pd.DataFrame, count: int = 6) -> list[str]:
    """The `count` targets with the most posts, in the table's order."""
    posts = scores.groupby("target", observed=True, sort=False)["posts"].sum()
    posts = posts.drop(ALL, errors="ignore")
    chosen = posts[posts > 0].nlargest(count).index
    return [str(name) for name in posts.index if name in chosen]


def top_terms(words: pd.DataFrame, count: int) -> pd.DataFrame:
    """The `count` largest contributions of each target and dimension.

    The result gains two columns: `label`, which is the term with "not" before it if it is
    negated, and `more`, which is true if the target's posts use it more than all posts do.
    """
    polar = words[words["pole"].notna()]
    largest = polar.sort_values("contribution", key=abs, ascending=False, kind="stable")
    top = largest.groupby(["target", "dimension"], observed=True).head(count)
    labels = [
        f"not {term}" if negated else str(term)
        for negated, term in zip(top["negated"], top["term"], strict=True)
    ]
    # A high term adds to the score when it is used more, and a low term when it is used less.
    return top.assign(label=labels, more=(top["contribution"] > 0) == (top["pole"] == "high"))


def by_columns(table: pd.DataFrame) -> list[str]:
    """The `by` columns of a table of comparisons between cells, which lie between two others."""
    require_columns(table, ["across", "versus"])
    names = list(table.columns)
    return names[names.index("across") + 1 : names.index("versus")]


def comparison_names(table: pd.DataFrame) -> pd.Series:
    """What each row compares, as in `nurses: CA − US, 2021`."""
    by, names = by_columns(table), []
    has_targets = bool((table["target"] != ALL).any())
    for row in table.to_dict("records"):
        across = row["across"]
        sides = f"{row[across]} − {row['versus']}"
        if row.get("comparison") == "trend":
            sides = f"{row['versus']} to {row[across]}, per {across}"
        others = [f"{x} pooled" if row[x] == ALL else str(row[x]) for x in by if x != across]
        target = f"{row['target']}: " if has_targets else ""
        plain = " (unadjusted)" if pd.isna(row.get("adjusted_for", "")) else ""
        names.append(f"{target}{', '.join([sides, *others])}{plain}")
    return pd.Series(names, table.index, str)


def comparison_numbers(table: pd.DataFrame) -> pd.Series:
    """A number that the rows of one comparison share, whatever their dimension."""
    keys = ["target", "comparison", "across", *by_columns(table), "versus"]
    return table.groupby(keys, observed=True, sort=False, dropna=False).ngroup()


def is_pooled(table: pd.DataFrame) -> pd.Series:
    """Which rows compare over all the values of a `by` column that is adjusted for."""
    return (table[by_columns(table)] == ALL).any(axis=1)


def leading_rows(differences: pd.DataFrame) -> pd.DataFrame:
    """The pooled rows if there are any, since they are what was asked for, or else all rows."""
    pooled = is_pooled(differences)
    return differences[pooled] if pooled.any() else differences


def by_p(tests: pd.DataFrame) -> pd.Series:
    """A key below 4 that sorts tests by their p, with thin ones last."""
    return tests["p"].fillna(1) + 2 * tests["thin"]


def strongest_comparisons(differences: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows of `count` comparisons of two cells, in the table's order.

    They are taken by their lowest p, with thin ones last.
    """
    rows = differences[differences["comparison"] == "difference"].dropna(subset="difference")
    numbers, order = comparison_numbers(rows), by_p(rows)
    return rows[numbers.isin(order.groupby(numbers).min().nsmallest(count).index)]


def incomplete_comparisons(differences: pd.DataFrame) -> pd.DataFrame:
    """A row for each comparison from which adjusting left posts out, with the worst first."""
    if "share_left_out" not in differences.columns:
        return differences.head(0)
    rows = differences[differences["share_left_out"] > 0]
    rows = rows.sort_values("share_left_out", ascending=False, kind="stable")
    return rows[~comparison_numbers(rows).duplicated()]


def fragile_comparisons(differences: pd.DataFrame) -> pd.DataFrame:
    """A row for each adjusted comparison in which a few posts have much of the weight.

    It is that of the dimension which they move most, and the comparisons moved most come first.
    """
    if "weakest_value" not in differences.columns:
        return differences.head(0)
    rows = differences.dropna(subset="weakest_value")
    rows = rows[rows["weakest_weight"] >= _HEAVY_POST * rows["weakest_posts"].astype(float)]
    # Against the interval, since the dimensions need not share a scale.
    moved = (rows["difference"] - rows["without_weakest"]).abs() / (
        rows["ci_high"] - rows["ci_low"]
    )
    rows = rows.loc[moved.sort_values(ascending=False, kind="stable").index]
    return rows[~comparison_numbers(rows).duplicated()]


def words_of(words: pd.DataFrame, differences: pd.DataFrame) -> pd.DataFrame:
    """The rows of `difference_words` for the comparisons in some rows of `differences`."""
    keys = ["target", "across", *by_columns(differences), "versus"]
    return words.merge(differences[keys].drop_duplicates(), on=keys)


def cells_as_targets(scores: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The scores of a study with no targets, with each row's values of `columns` as its target."""
    names = [", ".join(values) for values in scores[list(columns)].to_numpy()]
    return scores.assign(target=pd.Categorical(names, list(dict.fromkeys(names))))


def rows_for(table: pd.DataFrame, column: str, wanted: Sequence[str]) -> pd.DataFrame:
    """The rows with a `wanted` value in `column`. Each of those values must occur."""
    require_columns(table, [column])
    present = list(table[column].unique())
    absent = [name for name in wanted if name not in present]
    if absent:
        raise ScmError(f"There is no {column} {listing(absent)} to plot, only {listing(present)}.")
    return table[table[column].isin(wanted)]


def require_unique(table: pd.DataFrame, keys: list[str]) -> None:
    """Refuse a table whose rows would be drawn on top of each other, such as those of two years."""
    require_columns(table, keys)
    if table.duplicated(keys).any():
        raise ScmError(
            f"The table has several rows for one {' and '.join(keys)}. Choose one cell of it, "
            "or pool cells with Study.scores_by, overall_scores or overall_words."
        )


def require_columns(table: pd.DataFrame, columns: list[str]) -> None:
    absent = [column for column in columns if column not in table.columns]
    if absent:
        raise ScmError(
            f"The table has no column {listing(absent)}, only {listing(table.columns, 30)}."
        )


def plane_dimensions(plane: str | Sequence[str] | None, known: Sequence[str]) -> list[str]:
    """The two that were named, upward and across; or else the first one or two that are known."""
    chosen = [name.strip() for given in as_list(plane) for name in given.split(",")]
    if chosen and (len(chosen) != 2 or len(set(chosen) & set(known)) != 2):
        raise ScmError(f"--plane is {','.join(chosen)!r}. Name two of {listing(known)}.")
    return chosen or list(known[:2])


def shown_dimensions(measures: Sequence[Measure], plane: Sequence[str]) -> list[str]:
    """Of the dimensions in `differences`: those of each measure's plane, or all if it has none."""
    planes, shown = own_planes(measures, plane).values(), list(plane)
    for measure, names in zip(measures[1:], dimension_names(measures)[1:], strict=True):
        own = [axis for x in planes if x.measure is measure for axis in x.axes] or names
        shown = [*own, *shown] if measure.heading else [*shown, *own]
    return shown


def own_planes(measures: Sequence[Measure], plane: Sequence[str]) -> dict[str, OwnPlane]:
    """The measures beside the lexicon that have a plane, by the prefix of their dimensions.

    One with `x_warmth` and `x_competence` has. It follows the lexicon's `plane` if it can.
    """
    found: dict[str, OwnPlane] = {}
    for measure in measures[1:]:
        prefixes = dict.fromkeys(name.partition("_")[0] for name in measure.dimensions)
        for prefix, axes in product(prefixes, (plane, PLANE)):
            names = [f"{prefix}_{axis}" for axis in axes]
            usable = re.fullmatch(PREFIX, prefix) and prefix != "means"
            if usable and len(set(names) & set(measure.dimensions)) == 2:
                every = [name for name in measure.dimensions if name.startswith(f"{prefix}_")]
                found.setdefault(prefix, OwnPlane(measure, names, every))
    return found
